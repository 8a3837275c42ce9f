"""The kinds of thing in a request, such as a PDF or an address, which say more than its words."""

import re
from functools import lru_cache

# Only so much of a request is read for the tools that it calls for.
LONGEST_PROMPT = 2000
UNIT = (
    r"(?:[kcm]?m|kgs?|g|lbs?|oz|ft|mph|km/h|kwh|psi|°[cf]|(?:kilo|centi|milli)?(?:met(?:er|re)|"
    r"gram|lit(?:er|re))s?|miles?|feet|inch(?:es)?|yards?|pounds?|ounces?|stones?|ton(?:ne)?s?|"
    r"gallons?|pints?|cups?|celsius|fahrenheit|kelvin|knots?|acres?|hectares?|kilos?)"
)
_QUOTED = r"""(?:["“][^"”]+["”]|(?<!\w)'[^']+'(?!\w))"""
SHAPES = {
    "FTP": r"\bftps?://\S+|\bftp\.\S+",
    "URL": r"\b(?:https?://|www\.)[^\s\"<>]+",
    "EMAIL": r"(?<![\w.+-])[\w.+-]+@+[\w.-]+",
    "HOST": r"(?<![\w@/.-])[\w.-]+\.(?:com|org|net|io|local|internal)\b",
    "ADDRESS": r"\b\d{1,3}(?:\.\d{1,3}){3}\b",
    "TOKEN": r"\beyJ[\w.-]+",
    "PDF": r"\S\.pdf\b",
    "IMAGE": r"\S\.(?:png|jpe?g|tiff?|bmp|gif|webp)\b",
    "AUDIO": r"\S\.(?:wav|mp3|m4a|flac|ogg|opus)\b",
    "ARCHIVE": r"\S\.(?:zip|tar|tgz)\b",
    "DOCUMENT": r"\S\.(?:docx|md|html?|eml|mbox)\b",
    "TABLEFILE": r"\S\.(?:[ct]sv|xlsx?|ods|parquet|jsonl?)\b",
    "TEXTFILE": r"\S\.(?:txt|log|md|ini|cfg|toml|ya?ml|json|sql|xml|py)\b",
    "DATABASE": r"\S\.(?:db|sqlite3?|duckdb)\b",
    "FILE": r"[\w-]\.(?!com\b|org\b|net\b)[a-z]\w{1,6}\b",
    "PATH": r"\w[/\\][\w.-]+[/\\]\w",
    "FOLDER": r"(?!\bw/)\w/(?!\w)|(?<!\S)[.~]?/\w|\b(?:folder|directory)\b",
    "LISTING": r"\b(?:list|which|what|find|show)\b.{0,20}\b(?:files|csvs|pdfs)\b",
    "PYTHON": r"\S\.py\b|\bdef \w+\(|\bimport \w+[;,\n]|\w ?= ?[\w.]*[(\[{]",
    "CODE": r"\bprint\(|\bimport \w+[;\n]|\bpython\b|\w\.\w+\(",
    "COMMAND": r"(?<!\S)--?[a-z]+\b|\S\.sh\b|`\w+ [^`]+`",
    "PATCH": r"@@ |\n[+-]\S",
    "JSON": r"""\{\s*["']|\[\s*\{""",
    "MARKUP": r"</\w+>|/>",
    "HTML": r"</(?:a|p|div|span|li|td|h\d|b)>",
    "YAML": r"\w: \S[^\n]*\n\s*(?:- )?\w+:|\w:\n\s+(?:- |\w+:)",
    "MARKDOWN": r"""(?:^|[\n"' ])#{1,4} (?!of )\w|\]\(\w""",
    "DELIMITED": r"\w[,;|\t]\w[^\n]*\n[^\n]*\w[,;|\t]\w",
    "TEMPLATE": r"\{\{.*?\}\}",
    "REGEX": r"\\[dwsb]|\[\^?\w-\w",
    "ENCODED": r"%[\da-f]{2}|&\w+;|(?-i:\b(?=\w*\d)(?=\w*[a-z][A-Z])[\w+/]{12,}|\w{6}==?(?![\w=]))",
    "IDENTIFIER": r"(?:\d{4} ?){3}|(?-i:\b[A-Z]{2}\d\d ?\w{4})|\+\d[\d ]{7}|\b[\da-f]{8}-[\da-f]{4}-",
    "TWOTEXTS": rf"{_QUOTED}.+{_QUOTED}",
    "LABELS": r"\b(?:as|into|about) \w+(?: \w+)? or \w|[a-z], [a-z]+(?: [a-z]+)?,? or [a-z]|\w ?/ ?\w+ ?/ ?[a-z]",
    "NUMBERS": r"\d(?:(?:,| and)? -?\d[\d.]*){3}",
    "BIG": r"\b\d{6,}\b",
    "CRON": r"(?<![^\s\"'`])(?:[\d*/,-]+ ){2}(?:[\d/,-]+ ){0,2}\*|\*/\d",
    "RECURRING": r"\b(?:(?:every|each) (?:\w+ )?(?:\w*day|morning|evening|night|week|month|hour|"
    r"minute)|daily|weekly|nightly|hourly|monthly|\w{3,}days\b)",
    "COLOR": r"#(?:[\da-f]{3}){1,2}\b|\b(?:rgb|hsl)\(",
    "CLOCK": r"\b\d\d?(?::\d\d| ?[ap]m)\b|\bnoon\b|\bmidnight\b",
    "DATE": r"\b\d{4}-\d\d-\d\d|\b\d\d?\w{0,2} (?:of )?(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)"
    r"|\b(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)\w* \d\d?\b",
    "PAGES": r"\bpages? \d+ ?(?:[-–,]|to|through|and) ?\d|\b(?:first|last) \w+ pages",
    "PERCENT": r"\d ?(?:%|per ?cent)",
    "UNIT": rf"(?<![a-z']){UNIT}\b.*\b{UNIT}\b",
    "MEASURE": rf"\d ?(?:(?:square|sq|cubic|nautical|degrees) )?(?:{UNIT}|[cf])\b",
    "VARIABLE": r"(?-i:\b[A-Z]+_[A-Z_]+\b|\$[A-Z]{3,}|\b(?:PATH|HOME)\b)",
}
# No query reaches these.
OUTSIDE = {"FTP", "URL", "EMAIL", "PDF", "IMAGE", "AUDIO", "ARCHIVE", "DOCUMENT", "PYTHON"}
_LINK = re.compile(rf"(?i){SHAPES['FTP']}|{SHAPES['URL']}")
_IN_A_LINK = ("FTP", "URL", "ENCODED")


@lru_cache(maxsize=64)
def shapes_in(text: str) -> frozenset[str]:
    """The end of a link is no file."""
    start = text[:LONGEST_PROMPT]
    rest = _LINK.sub(" ", start)
    return frozenset(
        name
        for name, shape in SHAPES.items()
        if re.search(f"(?is){shape}", start if name in _IN_A_LINK else rest)
    )
