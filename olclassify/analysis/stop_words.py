"""English function words. NLTK's list needs a download, and scikit-learn's holds topics such as "fire"."""

STOP_WORDS = frozenset(
    """
    about above after again against all almost along already also although always am among an and another any are
    around as at be because been before being below between both but by can cannot could did do does doing done down
    during each either else even ever every few for from further had has have having he hence her here hers herself
    him himself his how however if in into is it its itself just least less many may me might more most much must my
    myself neither never no nor not now of off often on once one only or other others ought our ours ourselves out
    over own per perhaps quite rather same shall she should since so some still such than that the their theirs them
    themselves then there therefore these they this those though through thus till to too toward towards under until
    up upon us very was we were what when where whether which while who whom whose why will with within without
    would yet you your yours yourself
    """.split()
)

# A fifth of any English prose, and next to nothing of any other language.
ENGLISH_MARKERS = frozenset("and from have his it not of that the they this were which with you".split())

# The commonest words of the languages that English books quote most, and whose words a model therefore knows.
FOREIGN_MARKERS = """
    de la le les des du et une est que qui dans pour der das und ist nicht ein eine mit von zu sich el los las del por
    una con il di che della não uma het een niet och att og det ett ut sed cum quod ja ei
"""
