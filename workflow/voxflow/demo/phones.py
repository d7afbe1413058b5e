"""How each of TIMIT's 61 phones sounds in the synthesis, for a vocal tract of average male length."""

from typing import NamedTuple

OFF_DB = -90.0


class Phone(NamedTuple):
    """Levels are relative to a stressed vowel; `hiss_hz` is the centre of the frication noise."""

    duration_ms: float
    formants_hz: tuple[float, float, float] = (450, 1500, 2500)
    voicing_db: float = OFF_DB
    hiss_db: float = OFF_DB
    hiss_hz: float = 3000
    nasality: float = 0


VOWELS = {
    "iy": Phone(92, (290, 2250, 2950), -2),
    "ih": Phone(80, (410, 1950, 2550), -1),
    "eh": Phone(92, (550, 1780, 2480), 0),
    "ey": Phone(122, (460, 2020, 2600), 0),
    "ae": Phone(135, (670, 1700, 2420), 0),
    "aa": Phone(120, (720, 1150, 2450), 0),
    "aw": Phone(150, (690, 1250, 2450), 0),
    "ay": Phone(140, (650, 1450, 2480), 0),
    "ah": Phone(88, (620, 1250, 2450), 0),
    "ao": Phone(120, (590, 900, 2450), 0),
    "oy": Phone(150, (520, 1150, 2420), 0),
    "ow": Phone(122, (510, 980, 2380), 0),
    "uh": Phone(76, (450, 1100, 2300), -1),
    "uw": Phone(100, (320, 950, 2250), -2),
    "ux": Phone(98, (330, 1650, 2280), -2),
    "er": Phone(115, (470, 1350, 1700), -2),
    "ax": Phone(50, (490, 1300, 2480), -4),
    "ix": Phone(52, (430, 1720, 2520), -4),
    "axr": Phone(80, (460, 1400, 1800), -4),
    "ax-h": Phone(35, (470, 1500, 2500), -18, -24, 1800),
}
SEMIVOWELS = {
    "l": Phone(62, (400, 1000, 2700), -5),
    "r": Phone(58, (400, 1150, 1550), -4),
    "w": Phone(62, (340, 700, 2250), -7),
    "y": Phone(55, (270, 2150, 3000), -6),
    "hh": Phone(66, hiss_db=-22, hiss_hz=1700),
    "hv": Phone(66, voicing_db=-14, hiss_db=-22, hiss_hz=1700),
    "el": Phone(86, (440, 880, 2650), -5),
}
NASALS = {
    "m": Phone(60, (270, 1100, 2250), -8, nasality=1),
    "n": Phone(52, (270, 1450, 2500), -8, nasality=1),
    "ng": Phone(60, (270, 1900, 2650), -9, nasality=1),
    "em": Phone(72, (270, 1100, 2250), -9, nasality=1),
    "en": Phone(72, (270, 1450, 2500), -9, nasality=1),
    "eng": Phone(72, (270, 1900, 2650), -10, nasality=1),
    "nx": Phone(30, (300, 1450, 2500), -7, nasality=1),
}
FRICATIVES = {
    "s": Phone(114, hiss_db=-12, hiss_hz=5600),
    "sh": Phone(118, hiss_db=-10, hiss_hz=3300),
    "z": Phone(86, (260, 1500, 2550), -20, -15, 5500),
    "zh": Phone(82, (270, 1800, 2550), -19, -14, 3200),
    "f": Phone(104, hiss_db=-25, hiss_hz=4300),
    "th": Phone(92, hiss_db=-26, hiss_hz=5000),
    "v": Phone(60, (260, 1100, 2300), -17, -28, 4200),
    "dh": Phone(40, (280, 1400, 2550), -16, -28, 4800),
}
STOPS = {
    "b": Phone(20, (300, 1000, 2250), -16, -20, 1000),
    "d": Phone(24, (300, 1700, 2600), -17, -18, 3700),
    "g": Phone(30, (280, 1900, 2350), -17, -18, 2100),
    "p": Phone(44, hiss_db=-21, hiss_hz=1100),
    "t": Phone(48, hiss_db=-15, hiss_hz=4100),
    "k": Phone(50, hiss_db=-17, hiss_hz=2200),
    "dx": Phone(28, (340, 1650, 2600), -11),
    "q": Phone(56, voicing_db=-16),
}
AFFRICATES = {
    "jh": Phone(60, (270, 1850, 2600), -19, -13, 3300),
    "ch": Phone(84, hiss_db=-11, hiss_hz=3400),
}
SILENCES = {
    "h#": Phone(205),
    "pau": Phone(120),
    "epi": Phone(40),
    "bcl": Phone(62, (200, 900, 2200), -29),
    "dcl": Phone(52, (200, 1600, 2600), -30),
    "gcl": Phone(52, (200, 1800, 2300), -30),
    "pcl": Phone(70),
    "tcl": Phone(56),
    "kcl": Phone(60),
}
PHONES = VOWELS | SEMIVOWELS | NASALS | FRICATIVES | STOPS | AFFRICATES | SILENCES
CLOSURE_BEFORE = {stop: f"{stop}cl" for stop in "bdgptk"} | {"jh": "dcl", "ch": "tcl"}
