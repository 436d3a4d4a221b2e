from emberwatch.sources.cameras.flicker import Motion
from emberwatch.sources.cameras.suspects import Finding, Suspect
from emberwatch.verdicts import WHOLE, Judgement, Verdict

HIT, NEAR_MISS = (Finding(Judgement(Verdict.SMOKE), WHOLE, True, s) for s in (0.1, -0.2))


def is_confirmed_by(findings):
    suspect = Suspect(findings[0], 0)
    for index, finding in enumerate(findings[1:], 1):
        suspect.found(finding, Motion.LIVELY, index / 4)
    return suspect.confirmed


def test_near_misses_help_three_hits_but_cannot_stand_in_for_them():
    assert not is_confirmed_by([HIT] * 3)
    assert is_confirmed_by([HIT] * 3 + [NEAR_MISS] * 10)
    assert not is_confirmed_by([HIT] * 2 + [NEAR_MISS] * 40)
