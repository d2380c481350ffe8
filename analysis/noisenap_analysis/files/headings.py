"""What a column's heading says that it holds."""

import re
import unicodedata

TIME = re.compile(
    r"time|date|stamp|epoch|unix|start|begin|fecha|hora|datum|zeit|tijd|heure|\b(ts|t|data|ora|utc|end|from|hour|day)\b"
)
START = re.compile(r"start|begin|inici|debut|inizio|\b(from|von|van)\b")
END = re.compile(
    r"\b(period|interval|date|time|datetime)?(end|ende|ended|ending|stop|finish|finished|fin|fine|eind|einde)"
    r"(date|datum|time|datetime|timestamp|zeit|tijd)?\b|\b(to|until|bis|hasta)\b"
)
DURATION = re.compile(r"elapsed|durat|durac|dauer|duree|measurement time")
NOT_A_CLOCK = re.compile(r"timer|elapsed|durat|dauer|duree|uptime|run ?time|creat|updat|receiv|export|insert")
YEAR = re.compile(r"^(year|yyyy|any|ano|anno|annee|jahr|jaar)$")
MONTH = re.compile(r"^(month|mes|mese|mois|monat|maand)$")
DAY = re.compile(r"^(day|dd|dia|giorno|jour|tag|dag)$")
HOUR = re.compile(r"^(hour|hr|hh|time|hora|ora|heure|stunde|uur)$")
MINUTE = re.compile(r"^(minute|min|minuto|minut|minuut)$")
SECOND = re.compile(r"^(second|sec|segundo|segon|secondo|seconde|sekunde)$")
SENSOR = re.compile(
    r"^(id |noise )?(sensor|station|estaci\w*|instal\w*|device|serial|site|monitor|location|node|meter|nmt)"
    r" ?(id|name|no|nr|number|code|label|serial|serial number)?$"
)
MAYBE_SENSOR = re.compile(r"sensor|station|device|\b(id|name|site|location|point|place|position|channel)\b")
MAXIMUM = re.compile(r"^(?!.*\b(db ?)?[cz]\b).*\b(l ?a? ?[fs]? ?max|max (db|level))")
SLOW = re.compile(r"\bl ?a? ?s ?max")
COVERAGE = re.compile(r"^coverage$")
OTHER_WEIGHTING = re.compile(r"\b(db ?|l ?eq ?)([cz]|lin)\b")

_UTC = re.compile(r"(?:(?<![a-z])|date|time|stamp)(?:utc|gmt)(?![a-z/]) ?(?:([-+]) ?(\d\d?):?(\d\d)?\b)?")
_OTHER_QUANTITY = re.compile(
    r"max|(?<![\d ])min(?!ut)|(?<!\d )\bmin\b|peak|pk\b|\bl ?[czb] ?[fsi]?eq|\bl ?a?i ?eq|hz\b"
    r"|\bl ?a?[fs]? ?\d|\bl ?(den|dn|day|evening|night|ae)\b|\bsel\b|batt|water|signal|rssi|snr|light|temp|hum|wind"
    r"|press(?!ure level)|limit|thresh|\b(id|index|unnamed|path|flag|count)\b|coverage"
)
# Earlier patterns win. NTi's LAeq is a running total, and its LAeq_dt is the interval's level.
_LEVELS = [
    re.compile(pattern)
    for pattern in (
        r"\bl ?a ?eq dt\b",
        r"^l ?a ?eq( t| ?\d+ ?[a-z]{1,4})?( db ?a?)?$",
        r"l ?a ?eq|\bleq ?(db ?)?a\b",
        r"\bleq|leq\b",
        r"\bdb ?a\b|\bnoise ?a\b",
        r"noise|level|sound|nivel|niveau|livello|pegel|soroll|ruido|bruit|rumore|geluid|decibel|\b(spl|db|la[fs]?)\b",
    )
]
UNNAMED_LEVEL = len(_LEVELS)


def words(heading: str) -> str:
    """A heading in lower case, without accents or punctuation."""
    plain = unicodedata.normalize("NFKD", heading[:200].casefold()).encode("ascii", "ignore").decode()
    return " ".join(re.findall(r"[a-z0-9]+", plain))


def utc_offset(heading: str) -> int | None:
    """The seconds ahead of UTC that a heading such as "UTC time" or "Date Time, GMT+01:00" gives its stamps."""
    text = heading[:200].casefold().replace("\N{MINUS SIGN}", "-")
    if "local" in text or not (match := _UTC.search(text)):
        return None
    sign, hours, minutes = match.groups("0")
    return (int(hours) * 3600 + int(minutes) * 60) * (-1 if sign == "-" else 1)


def level_rank(heading_words: str) -> int | None:
    """0 for the surest name of an interval's LAeq, up to UNNAMED_LEVEL; None for the name of something else."""
    if _OTHER_QUANTITY.search(heading_words) or OTHER_WEIGHTING.search(heading_words):
        return None
    return next((rank for rank, name in enumerate(_LEVELS) if name.search(heading_words)), UNNAMED_LEVEL)
