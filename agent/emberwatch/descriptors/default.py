"""The descriptor that is used unless another is asked for."""

DEFAULT_DESCRIPTOR = "EM/EU + 0.1*CS/JF + 0.1*SC/CB"
