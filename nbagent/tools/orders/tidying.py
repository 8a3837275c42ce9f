"""A clean-up or reshape that is described, and not ordered by its verb: "one row per receipt".

People word these in any way. So a word of the right topic is enough, where the data bears it out
and the prompt asks for nothing else.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from nbagent.core.frames import labels_of
from nbagent.core.glimpse import outline
from nbagent.tools.orders.ask import LITERAL, mentioned, without_names
from nbagent.tools.orders.cues import EACH, NEEDS_A_FILTER, Order
from nbagent.tools.orders.options import AGGREGATES
from nbagent.tools.orders.situation import Situation

_EMPTY = r"\b(?:missing|empty|blanks?|nulls?|nans?|nas?|gaps?|unfilled|not (?:recorded|filled))\b"
_A_ROW = r"\b(?:one|a|a single|1) (?:row|line|record|entry)"
_ENDS = r"\b(?:first|last|latest|newest|oldest|earliest|most recent(?:ly)?|lowest|highest)\b(?! \d)"
_TWINS = r"(?:duplicat\w+|dupes?|de-?dup\w*|repeat(?:s|ed)?|identical|copies)"
_GONE = r"(?:drop\w*|remov\w+|delet\w+|without|gone|rid|out|exclud\w+|ignor\w+|eliminat\w+)"
_ONCE = re.compile(
    r"(?i),? *\(?\b(?:but |and |when )?(?:only )?(?:count\w*|tak\w+|us\w+|with) (?:each|every) "
    r"([\w ]+?) (?:counted )?(?:only |just )?once\b\)?"
    rf"|,? *\(?\b(?:(?:after|once|when|if|with) (?:\w+ ){{0,4}}{_TWINS}(?: \w+){{0,2}} {_GONE}"
    rf"|(?:(?:after|once|when|if) (?:\w+ )?)?{_GONE} (?:\w+ ){{0,2}}{_TWINS}(?: rows| records)?"
    r"|after de-?dup\w*)\b\)?"
)
_ONLY_SOME = re.compile(r"(?i),? (?:but |for |with )?\b((?:only|just) [^,;]+)")
_WHICH_ROWS = r"^\w+ (?:for |the |those )*(?:_|rows) (?:that|which|with|whose|where)\b.*_"
_STATISTIC = r"\b(?:total|sum|add up|average|avg|mean|median|m(?:ax|in)(?:imum)?)\b"
_AS_A_FILLING = rf"\b(?:with|to|as|by|using|use|put|gets?) (?:[\w'’]+ ){{0,3}}{_STATISTIC}"
_QUESTION = (
    r"\b(?:how|what|which|who|count|number of|many|distinct|different|top \d|rank\w*"
    r"|percent\w*|share|flag|list|find|why|whether)\b"
)
_IS_MORE = (
    r"\b(?:except|exclud\w+ (?!dup)|over|under|above|below|since|before|after|between|\d{4}"
    r"|than|correlat\w+|new column|add|sort\w*|order(?:ed)? by|rename|unless"
    r"|and (?:drop|remove) (?!dup))\b"
)
_ONLY_ASKS = r"^\W*(?:is|are|do|does|has|have|any|check|look|value counts)\b|\bso I can\b"
_SELECTS = (
    r"^(?:(?:the|all|some|first|last|\d+|I want|I need) )*"
    r"(?:_|rows|records)(?: in _)? (?:with|whose|that|where)\b"
    r"(?!.*\b(?:\w{3,}ed|set|as|to|gone|should|gets?|becomes?|use|put)\b)"
)
_COMPUTES = r"[<>*]|\w ?= ?_|\b(?:plus|minus|times|length)\b|\d ?% of"
_DENIES = r"\bnon-?\w|(?:\bnot|n['’]t)\b(?! (?:as |an? )?(?:text|string))"
# For each tool, what is asked in its words and is beyond it.
_BEYOND = {
    "fill_missing": rf"{_COMPUTES}"
    rf"|\b(?:as|to|into|with|means|be) {_EMPTY}(?: values?)?(?:\W*$| where)",
    "dedupe": rf"{_ENDS} (?:two|three|four|five|ten|few|and {_ENDS})|\bnot {_TWINS}|\bignoring _"
    r"|\b(?:per|each|every|and) (?:day|week|month|quarter|year)\b|\brepeat _"
    r"|^\W*(?:just the _|unique _|_ in _ with)",
    "clean_text": rf"{_DENIES}|\b(?:characters|digits|letters long|all (?:white ?)?spaces?)\b",
    "convert_column": f"{_DENIES}|{_COMPUTES}",
    "pivot": r"[<>%]|\b(?:percent|share|normali|standard dev|std"
    r"|variance|distinct|unique|min\w* and|quartile|most|least|best|worst"
    rf"|(?!{AGGREGATES['max']}|{AGGREGATES['min']})\w{{3,}}est\b)",
}
# It is no one row, even where a column is called so.
_IS_NO_ROW = rf"(?i){_ENDS} (?:word|letter|character|digit|name|day|week|month|quarter|year)s?\b"
_KEEPS_THE_REST = re.compile(
    r"(?i)(?:keep\w*|show|return|leav\w+|give me) (?:me )?(?:all|every(?:thing)?|the (?:whole|full"
    r"|rest|other|result|updated|cleaned))(?: (?:of|the|other|else|rows?|columns?|table|as|is|it"
    r"|and|unchanged|intact|alone))*\W*$"
)


@dataclass
class _Prompt:
    situation: Situation
    text: str

    @cached_property
    def tables(self) -> list[Any]:
        frames = self.situation.workspace.frames
        return [outline(frames[name]).head for name in frames if mentioned(name, self.text)]

    @cached_property
    def columns(self) -> dict[str, Any]:
        """The values of those that it names."""
        return {
            str(label): values
            for frame in self.situation.workspace.frames.values()
            if any(mentioned(str(label), self.text) for label in labels_of(frame))
            for label, values in outline(frame).head.items()
            if mentioned(str(label), self.text)
        }

    @property
    def texts(self) -> list[Any]:
        return [values for values in self.columns.values() if values.dtype.kind in "OU"]

    @cached_property
    def words(self) -> str:
        """Without quoted texts and names, which may be any word."""
        frames = self.situation.workspace.frames
        names = [*frames, *self.columns]
        return without_names(LITERAL.sub("'_'", self.text), names)

    def says(self, pattern: str) -> bool:
        return bool(re.search(f"(?is){pattern}", self.words))

    def is_beyond(self, tool: str) -> bool:
        is_no_row = tool == "dedupe" and re.search(_IS_NO_ROW, self.text)
        return bool(is_no_row) or self.says(_BEYOND.get(tool, "(?!)"))

    def names_a_value(self, tool: str) -> bool:
        """A stored value is a filter, which only a query can apply, unless it is to fill gaps."""
        from nbagent.tables.mentions import stored_values_in

        frames = self.situation.workspace.frames
        named = [name for name in frames if mentioned(name, self.text)] or frames
        found = stored_values_in({name: outline(frames[name]) for name in named}, self.words)
        return any(tool != "fill_missing" or column not in self.columns for _, _, column in found)


def _lengthens(prompt: _Prompt) -> bool:
    if prompt.says(
        r"\b(?:unpivot|melt)|\b(?:long(?:er)?|tall)[ -](?:form|table|layout)|\bto long\b"
        r"|\bwide\W+long\b"
    ):
        return True
    if len(prompt.tables) != 1 or any(dtype.kind == "M" for dtype in prompt.tables[0].dtypes):
        return False
    # "A row for each shop and month", where the table has a shop and no month.
    pair = rf"(?:{_A_ROW} {EACH}|(?=.*\brow\b).*\beach) _(?: and |[/-])[a-z]"
    verb = r"\b(?:stack|gather)\b|\bcolumns\b.* (?:into|to|become) rows\b|\b_ long(?:er)?\b"
    return prompt.says(f"{pair}|{verb}") and prompt.tables[0].select_dtypes("number").shape[1] > 1


def _widens(prompt: _Prompt) -> bool:
    return len(prompt.columns) > 1 and prompt.says(
        r"(?<!un)pivot|\bcross[ -]?tab|\b(?:matrix|grid|two.way|contingency)\b|\bto wide\b"
        r"|\blong\W+wide\b"
        r"|\bwide (?:form|table|layout)|\bdown the (?:side|left)|\b(?:across|along) the top\b"
        rf"|\bcolumns? {EACH}\b|\bown column|\beach _ (?:is|as|becomes|gets) a column\b"
        r"|\b(?:as|in|into|on|for) (?:the |separate )?columns\b(?! _)"
        r"|\brows\b.*\bcolumns\b(?! _(?:,| and) _)|_ down\b.*_ across\b"
    )


def _drops_twins(prompt: _Prompt) -> bool:
    twins = rf"\b(?:{_TWINS}|twice|more than once)\b"
    return prompt.says(
        rf"\b{_GONE}\b.*{twins}|{twins}.*\b(?:{_GONE}|keep|clean|fix)\b|\bde-?dup"
        rf"|{_A_ROW} {EACH} _(?: in _)?\W.*{_ENDS}"
        rf"|(?=.*\b(?:(?:keep|retain)\w*|(?:cut|reduce|thin|collapse) _ (?:down )?to) "
        rf"(?:\w+ ){{0,2}}(?!lowest|highest){_ENDS}).*\b{EACH}\b"
    )


def _fills(prompt: _Prompt) -> bool:
    # The 5 of "5 rows" or of "slip 5" is no filling.
    value = r"(?:'_'|(?<![\w.])(?<!_ )\d[\d.]*\b(?! (?:rows|records|_ with))|\bzero)"
    filling = rf"{value}|{_AS_A_FILLING}|\b(?:fill|impute|replace)(?! rate)|\bmake .*_ \d"
    is_a_filter = prompt.says(
        rf"^\W*(?:show|select|get|give|rows|_ with)\b|\b{_GONE}\b|\bor (?:0|zero)"
    )
    has_gaps = any(values.hasnans for values in prompt.columns.values())
    return has_gaps and prompt.says(_EMPTY) and prompt.says(filling) and not is_a_filter


def _cleans(prompt: _Prompt) -> bool:
    return (
        bool(prompt.texts)
        and prompt.says(
            r"\b(?:white ?spaces?|(?:stray|extra|leading|trailing|surrounding) (?:spaces|blanks)"
            r"|padding|(?:lower|upper|title)[ -]?cased?|all caps|capitals|trim(?:med)?)\b"
        )
        and not prompt.says(
            r"\b(?:show|select|get|give|where|whose|with (?:a|an) |first|last|ignor)"
        )
    )


def _converts(prompt: _Prompt) -> bool:
    kind = r"(?:number|numeric|integer|int|float|decimal|date|datetime)s?\b"
    cue = rf"\b(?:to|into|as|an?|real|proper|plain|be) {kind}|\bnumeric\b"
    is_of_digits = any(v.head(20).astype(str).str.contains(r"\d").any() for v in prompt.texts)
    return (
        is_of_digits and prompt.says(cue) and not prompt.says(r"\w{3}est\b|\b(?:show|where|by)\b")
    )


_JOBS: dict[str, Callable[[_Prompt], bool]] = {
    "unpivot": _lengthens,
    "pivot": _widens,
    "dedupe": _drops_twins,
    "fill_missing": _fills,
    "clean_text": _cleans,
    "convert_column": _converts,
}
TIDYING = frozenset(_JOBS)


def _asks_for_more(tool: str, prompt: _Prompt) -> bool:
    if tool in ("pivot", "unpivot") and NEEDS_A_FILTER.search(prompt.words):
        return True
    if prompt.is_beyond(tool) or prompt.says(_ONLY_ASKS):
        return True
    if tool not in ("pivot", "unpivot") and prompt.says(_SELECTS):
        return True
    words = re.sub(r"(?i)more than once|\b(?:just|only) (?=\w+ columns)", "", prompt.words)
    words = re.sub(f"(?i){_AS_A_FILLING}", "", words) if tool == "fill_missing" else words
    more = _IS_MORE if tool == "pivot" else f"{_IS_MORE}|{_QUESTION}|{_STATISTIC}"
    return bool(re.search(f"(?i){more}", words)) or prompt.names_a_value(tool)


def _once_each(prompt: str) -> Iterator[Order]:
    """ "The total, counting each slip once" is two steps."""
    if (once := _ONCE.search(prompt)) and once.start():
        question = (prompt[: once.start()] + prompt[once.end() :]).strip(" ,")
        # To count each once is COUNT(DISTINCT …), which may be within each group.
        is_a_count = not once[1] and re.search(r"(?i)\bhow many (?:rows|records)\b", question)
        if is_a_count or re.search(f"(?i){_STATISTIC}", question):
            yield Order("dedupe", f"drop duplicate {once[1]}" if once[1] else once[0].strip(" ,()"))
            yield Order("sql", question)


def _filtered_first(order: Order, situation: Situation) -> list[Order]:
    """A reshape of only some rows is two steps."""
    only = _ONLY_SOME.search(order.clause)
    if order.tool != "unpivot" or not only or not _Prompt(situation, only[1]).says(_WHICH_ROWS):
        return [order]
    rest = replace(order, clause=order.clause[: only.start()] + order.clause[only.end() :])
    return [Order("sql", f"select all columns, of {only[1]}"), rest]


def names_a_text(clause: str, situation: Situation) -> bool:
    return bool(_Prompt(situation, clause).texts)


def is_beyond_its_tool(order: Order, situation: Situation) -> bool:
    prompt, tool = _Prompt(situation, order.clause), str(order.tool)
    is_filtered = tool in ("pivot", "unpivot", "fill_missing") and prompt.names_a_value(tool)
    return is_filtered or prompt.is_beyond(tool)


def as_tidying(orders: list[Order], situation: Situation) -> list[Order]:
    """Where no clause has led to a tool of its own, or the others only comment on that one."""
    prompt, tools = _Prompt(situation, situation.wording.prompt.strip()), situation.tools
    if orders[1:] and orders[-2].tool in TIDYING and _KEEPS_THE_REST.match(orders[-1].clause):
        whole = f"{orders[-2].clause}, {orders[-1].clause}"
        return [*orders[:-2], replace(orders[-2], clause=whole)]
    orders = [step for order in orders for step in _filtered_first(order, situation)]
    typed = [order.tool for order in orders if order.tool != "sql"]
    if not situation.workspace.frames or typed[1:] or (typed and orders[0].tool != "sql"):
        return orders
    may_dedupe = not typed and "dedupe" in tools and not prompt.is_beyond("dedupe")
    if may_dedupe and (steps := [*_once_each(prompt.text)]):
        return steps
    jobs = [name for name, fits in _JOBS.items() if name in tools and fits(prompt)]
    jobs = jobs[:1] if jobs == ["unpivot", "pivot"] else jobs
    has_a_subject = prompt.tables or prompt.columns
    if (
        len(jobs) == 1
        and typed in ([], jobs)
        and has_a_subject
        and not _asks_for_more(jobs[0], prompt)
    ):
        return [Order(jobs[0], prompt.text)]
    return orders
