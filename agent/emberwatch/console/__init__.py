"""The local web page. Nothing of the web stack is imported until a browser first connects."""
