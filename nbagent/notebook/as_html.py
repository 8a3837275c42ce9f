"""The trace as HTML. Styles are inline, so that a saved copy stands alone."""

import html
import re
from itertools import starmap
from typing import Any

from nbagent.core.calls import Status, ToolResult
from nbagent.core.events import Notice, Progress
from nbagent.core.frames import as_frame, is_chart
from nbagent.core.risk import Risk
from nbagent.notebook.as_text import arguments_text, inert, thought_label, unshown_text, value_text
from nbagent.notebook.preview import Preview, further_previews, preview
from nbagent.notebook.question import Question
from nbagent.notebook.trace import CallEntry, Entry, Thought, Trace, chart_of

# Translucent colours and the inherited text colour suit both light and dark pages.
_GREY, _GREEN, _AMBER, _RED, _BLUE = (
    "128,128,128",
    "46,160,67",
    "230,150,0",
    "229,72,77",
    "56,132,244",
)
_LINE = f"1px solid rgba({_GREY},.3)"
_MUTED = "opacity:.7;font-size:12px"
_CODE = (
    "font-family:var(--jp-code-font-family,monospace);font-size:12.5px;"
    "white-space:pre-wrap;overflow-wrap:anywhere"
)
_RISK_COLOURS = {Risk.LOW: _GREY, Risk.MEDIUM: _BLUE, Risk.HIGH: _AMBER, Risk.CRITICAL: _RED}
_STATUS_COLOURS = {
    Status.OK: _GREEN,
    Status.DENIED: _AMBER,
    Status.PENDING: _BLUE,
    Status.CANCELLED: _GREY,
}
_DIFF_COLOURS = {"+": _GREEN, "-": _RED}
_REASONING = f"{_MUTED};white-space:pre-wrap;margin:4px 0"
_REASONING_SHOWN_LIVE = 400


def escape(text: object) -> str:
    # MathJax pairs its delimiters only within one piece of text, so each gets its own element.
    return re.sub(r"[$\\]", r"<span>\g<0></span>", html.escape(inert(str(text))))


def _tag(name: str, style: str, *content: str) -> str:
    return f'<{name} style="{style}">{"".join(content)}</{name}>'


def _badge(text: str, colour: str) -> str:
    style = f"background:rgba({colour},.22);border-radius:9px;padding:1px 8px;font-size:11px"
    return _tag("span", f"{style};margin-left:8px", text)


def _callout(colour: str, *content: str) -> str:
    style = f"border-left:3px solid rgb({colour});background:rgba({colour},.12)"
    return _tag("div", f"{style};padding:5px 10px;margin:6px 0", *content)


def _highlighted(query: str) -> str:
    from pygments.lexers.sql import SqlLexer
    from pygments.token import Token

    colours: dict[Any, str] = {
        Token.Keyword: "var(--jp-mirror-editor-keyword-color,#2e8b57);font-weight:600",
        Token.String.Single: "var(--jp-mirror-editor-string-color,#c2504a)",
        Token.Number: "var(--jp-mirror-editor-number-color,#2e8b57)",
    }
    pieces = []
    for kind, text in SqlLexer(ensurenl=False).get_tokens(query):
        colour = next((colour for family, colour in colours.items() if kind in family), None)
        pieces.append(_tag("span", f"color:{colour}", escape(text)) if colour else escape(text))
    return "".join(pieces)


def _table(table: Preview) -> str:
    def row(cell: str, texts: list[str]) -> str:
        cells = (
            _tag(
                cell,
                f"padding:3px 12px;border:0;border-bottom:{_LINE};white-space:pre;max-width:none;"
                f"text-align:{'right' if numeric else 'left'}",
                escape(text),
            )
            for text, numeric in zip(texts, table.numeric, strict=True)
        )
        return _tag("tr", "background:none", *cells)

    style = "border-collapse:collapse;margin:0;font-size:12.5px;color:inherit;table-layout:auto"
    grid = _tag(
        "table", style, row("th", table.header), *(row("td", texts) for texts in table.rows)
    )
    return _tag("div", "overflow-x:auto;margin-top:6px", grid)


def _further(name: str, table: Preview) -> str:
    label = _tag("summary", f"{_MUTED};cursor:pointer", escape(f"{name} · {table.caption}"))
    return _tag("details", "margin-top:4px", label, _table(table))


def _outcome(result: ToolResult) -> str:
    notes = "".join(_tag("div", _MUTED, escape(note)) for note in result.notes)
    if (frame := as_frame(result.value)) is not None:
        table = preview(frame)
        caption = " · ".join(filter(None, (result.ref, table.caption)))
        main = _table(table) + _tag("div", f"{_MUTED};margin-top:4px", escape(caption))
        return notes + main + "".join(starmap(_further, further_previews(result).items()))
    if is_chart(result.value):
        return notes
    if result.error:
        return notes + _tag("div", "margin-top:6px", escape(result.error))
    if result.value is None:
        return notes
    return notes + _tag("div", f"{_CODE};margin-top:6px", "→ ", escape(value_text(result.value)))


def _card(*content: str) -> str:
    return _tag("div", f"border:{_LINE};border-radius:6px;padding:7px 12px;margin:6px 0", *content)


def _call(entry: CallEntry) -> str:
    call, result = entry.call, entry.result
    heading = [_tag("span", f"{_CODE};font-weight:700", escape(call.name))]
    if call.tool:
        heading.append(_badge(f"{call.tool.risk.name.lower()} risk", _RISK_COLOURS[call.tool.risk]))
    if result is None:
        heading.append(_badge("waiting for you" if entry.waiting else "running", _BLUE))
    else:
        heading.append(_badge(result.status, _STATUS_COLOURS.get(result.status, _RED)))
        if entry.timed and result.seconds:
            time = (
                f"{result.seconds:.1f} s"
                if result.seconds >= 1
                else f"{result.seconds * 1e3:.0f} ms"
            )
            heading.append(_tag("span", f"{_MUTED};margin-left:8px", time))
    is_sql = call.tool and call.tool._traits.fence == "sql"
    arguments = (_highlighted if is_sql else escape)(arguments_text(call))
    return _card(
        _tag("div", "margin-bottom:4px", *heading),
        _tag("div", _CODE, arguments),
        *map(_call, entry.nested),
        _tag("div", _MUTED, unshown_text(entry)) if entry.unshown else "",
        _outcome(result) if result else "",
    )


def _prose(text: str) -> str:
    """Only bold and code are read as Markdown: a link or an image could carry data away."""
    marked = re.sub(r"(?<!\w)\*\*(\S[^*\n]*)\*\*(?!\w)", r"<b>\1</b>", escape(text.strip()))
    marked = re.sub(r"(?<!`)`([^`\n]+)`", r"<code>\1</code>", marked)
    return _tag("div", "white-space:pre-wrap;font-size:14px;margin:8px 0", marked) if marked else ""


def _progress(progress: Progress) -> str:
    if progress.fraction is None:
        return _tag("div", f"{_MUTED};margin:6px 0", escape(progress.label), "…")
    share = f"{progress.fraction:.0%}"
    bar = _tag("div", f"height:4px;width:{share};background:rgb({_BLUE})")
    return _tag("div", f"{_MUTED};margin-top:6px", escape(progress.label), f" · {share}") + _tag(
        "div", f"max-width:320px;margin:3px 0 6px;background:rgba({_GREY},.25)", bar
    )


def _page(*content: str) -> str:
    style = (
        "font-family:var(--jp-ui-font-family,sans-serif);font-size:13px;line-height:1.45;"
        "color:var(--jp-ui-font-color1,inherit);max-width:960px;flex:1;min-width:0"
    )
    classes = "nbagent tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}" style="{style}">{"".join(content)}</div>'


def _entry(entry: Entry) -> str:
    match entry:
        case CallEntry():
            return _call(entry)
        case Notice(text):
            return _callout(_BLUE, escape(text))
        case Thought(text):
            label = _tag("summary", f"{_MUTED};cursor:pointer", thought_label(text))
            return _tag("details", "margin:6px 0", label, _tag("div", _REASONING, escape(text)))
    return _prose(entry)


def _tail(trace: Trace) -> list[str]:
    draft = re.sub(r"```(?:sql\n)?|`+$|</?tool_call>", "", trace.call_draft).strip()
    warnings = trace.result.warnings if trace.result else []
    thought = inert(trace.thought).strip()[-_REASONING_SHOWN_LIVE:]
    return [
        _tag("div", _REASONING, escape(thought)) if thought else "",
        _prose(trace.text),
        _card(_tag("div", f"{_CODE};opacity:.7", escape(draft))) if draft else "",
        _progress(trace.progress) if trace.progress else "",
        *(_callout(_AMBER, "<b>Warning:</b> ", escape(warning)) for warning in warnings),
    ]


def _picture(entry: Entry) -> str:
    chart = chart_of(entry)
    return f'<img style="max-width:100%" src="data:image/png;base64,{chart.png}">' if chart else ""


def entries_html(trace: Trace) -> str:
    """While the cell runs. In the saved form, a chart is an output of its own."""
    return _page(*(_entry(entry) + _picture(entry) for entry in trace.entries))


def tail_html(trace: Trace) -> str:
    """The part that changes with each token."""
    return _page(*_tail(trace))


def trace_html(trace: Trace) -> str:
    return _page(*map(_entry, trace.entries), *_tail(trace))


def _detail_line(line: str) -> str:
    colour = _DIFF_COLOURS.get(line[:1])
    return _tag("div", f"background:rgba({colour},.18)" if colour else "", escape(line))


def question_html(question: Question, heading: str = "") -> str:
    call, detail_style = question.call, f"{_CODE};margin-top:6px;max-height:280px;overflow:auto"
    return _page(
        _callout(
            _AMBER,
            _tag("div", _CODE, escape(heading)),
            f"This will <b>{escape(call.effect)}</b>. {escape(question.remark)}",
            _tag("div", _MUTED, escape(question.facts)),
            _tag("div", detail_style, *map(_detail_line, call.detail.splitlines())),
        )
    )
