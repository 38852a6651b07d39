"""From a JSON Schema, or a class, to a grammar. What cannot be enforced is refused, with its place."""

import dataclasses
import json
import math
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from fractions import Fraction
from typing import Any
from urllib.parse import unquote

from cuaderno.errors import InputError, notify
from cuaderno.generation.constraints import grammars

# Where a schema holds other schemas: one or a list of them, or several by name.
_HOLD_SCHEMAS = """items prefixItems additionalItems additionalProperties unevaluatedItems unevaluatedProperties
    contains propertyNames allOf anyOf oneOf not if then else""".split()
_HOLD_NAMED_SCHEMAS = ("properties", "patternProperties", "dependentSchemas", "$defs", "definitions")
_LIMITS = """minLength maxLength minItems maxItems minimum maximum exclusiveMinimum exclusiveMaximum multipleOf
    minProperties maxProperties uniqueItems required pattern format enum const type""".split()
_KEYWORDS = {*_HOLD_SCHEMAS, *_HOLD_NAMED_SCHEMAS, *_LIMITS}
_ONLY_IN_DRAFT_3 = {"divisibleBy", "disallow", "extends"}
_SPEAK_OF_OTHER_KEYS = {"additionalProperties", "patternProperties", "unevaluatedProperties", "minProperties"}
_BOUNDS = {"minimum": -1, "exclusiveMinimum": -1, "maximum": 1, "exclusiveMaximum": 1}  # each with its outward sign
_MOST_PROPERTIES = 1000  # of one object; llguidance's time grows with their square
_LARGEST_EXACT = 2**53 - 1
_LEAST_LIKENESS = 0.85  # of a mistyped keyword to the right one
# Denied the space after a colon, a model falls back on tokens such as `",` and `null`, and its values come out wrong.
_ONE_LINE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
_SOME_WHITESPACE = {"whitespace_pattern": r"[ \n\t]{1,40}"}
_SECTIONS_TRIED = 200  # in looking for an error's place

# llguidance's formats allow the year 0, a 29 February in any year and a 60th second, all of which Python rejects.
_YEAR = "([1-9]...|0[1-9]..|00[1-9].|000[1-9])"
_MULTIPLE_OF_FOUR = "(0[48]|[2468][048]|[13579][26])"
_DATE = f"({_YEAR}-(0[^2]-..|1.-..|02-[01].|02-2[0-8])|(..{_MULTIPLE_OF_FOUR}|{_MULTIPLE_OF_FOUR}00)-02-29)"
_TIME = "..:..:[0-5]"
_REAL_DATES_AND_TIMES = {"date": f"^{_DATE}", "date-time": f"^{_DATE}.{_TIME}", "time": f"^{_TIME}"}


def _as_schema(source: Any) -> Any:
    """Plain dicts and lists, which are ours to change."""
    if source is None:
        return {"type": "object"}
    if isinstance(source, type):
        source = _schema_of_class(source)
    if not isinstance(source, Mapping | str | bool):
        raise InputError(f"a schema is a dict, JSON text, a pydantic model or a dataclass; got {type(source).__name__}")
    try:
        text = source if isinstance(source, str) else json.dumps(source, allow_nan=False, ensure_ascii=False)
        grammars.check_text("the schema", text)
        schema = json.loads(text)
    except json.JSONDecodeError as error:
        if text.endswith(".json"):
            raise InputError(
                f"a str is the schema's own text; for that file, pass Path({text!r}).read_text()"
            ) from None
        raise InputError(f"the schema is not JSON at line {error.lineno}, column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise InputError("the schema is nested too deeply") from None
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"the schema is not JSON: {error}") from None
    if not isinstance(schema, dict | bool):
        raise InputError(f"a schema is a JSON object; got {schema!r:.60}")
    return schema


def enforceable(source: Any) -> Any:
    """The schema as it is enforced: checked, and with its objects closed."""
    enforced = _as_schema(source)
    sections = list(_all_sections(enforced))
    _check_size(sections)
    for place, section in sections:
        _check_keywords(place, section)
        _clamp_bounds(section)
    _refuse_if_it_says_nothing(enforced)
    if isinstance(enforced, dict) and "properties" in enforced:
        enforced.setdefault("type", "object")  # or any number or string would fit, and a model would write one
    if _can_close(enforced, [section for _, section in sections]):
        for _, section in sections:
            _close(section)
    for _, section in sections:
        _tighten_format(section)
    return enforced


def to_lark(enforced: Any, compact: bool) -> str:
    lark = _lark_of(enforced, compact)
    problem = grammars.problem_with(lark)
    if problem:
        raise InputError(f"the schema cannot be enforced at {_place_of(problem, enforced)}: {_explained(problem)}")
    return lark


def instance_of(kind: type, text: str) -> Any:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(kind).validate_json(text)
    except ValidationError as error:  # from a check that no schema states
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise InputError(
            f"the text fits the schema, but {kind.__name__} refuses it: {place}: {first['msg']}"
        ) from error


def _schema_of_class(kind: type) -> Any:
    from pydantic import BaseModel, PydanticUserError, TypeAdapter

    if not (dataclasses.is_dataclass(kind) or issubclass(kind, BaseModel)):
        raise InputError(f"a class must be a pydantic model or a dataclass to stand for a schema; got {kind.__name__}")
    try:
        return TypeAdapter(kind).json_schema()
    except PydanticUserError as error:
        raise InputError(f"{kind.__name__} has no JSON Schema: {grammars.in_one_line(str(error))}") from error


def _check_size(sections: list[tuple[str, dict[str, Any]]]) -> None:
    # A chain of `$ref`s passes each target once, so the sum of these bounds how deep llguidance goes.
    depths: dict[str, int] = {}
    for place, section in sections:
        if isinstance(section.get("properties"), dict) and len(section["properties"]) > _MOST_PROPERTIES:
            raise InputError(f"the schema is over the limit of {_MOST_PROPERTIES:,} properties at {place}")
        if "$ref" in section:
            target = str(section["$ref"])
            depths[target] = max(depths.get(target, 1), sum(part in _KEYWORDS for part in place.split("/")))
    if sum(depths.values()) > grammars.MOST_DEPTH:
        raise InputError(f"the schema is over the limit of {grammars.MOST_DEPTH:,} levels, added up over its $refs")


def _refuse_if_it_says_nothing(schema: Any) -> None:
    """Such as {"name": "string"}, which is an example and no schema, and would allow any JSON."""
    if isinstance(schema, dict) and not schema.keys() & {"$ref", *_KEYWORDS} and any(map(_may_be_a_slip, schema)):
        raise InputError('the schema has no keyword, so it allows any JSON; put its fields under {"properties": ...}')


def _clamp_bounds(section: dict[str, Any]) -> None:
    """llguidance holds numbers as floats. A bound beyond where those are exact is brought in, which allows less."""
    for keyword, sign in _BOUNDS.items():
        bound = section.get(keyword)
        if isinstance(bound, int | float) and bound * sign > _LARGEST_EXACT:
            section[keyword] = sign * _LARGEST_EXACT


def _has_huge_integer(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_has_huge_integer, value.values() if isinstance(value, dict) else value))
    return isinstance(value, int) and abs(value) > _LARGEST_EXACT


def _can_close(schema: Any, sections: list[dict[str, Any]]) -> bool:
    if any(map(_combines_schemas, sections)):
        return False
    # Closing the branches of a oneOf could make them look exclusive where they are not.
    return not any("oneOf" in section for section in sections) or not grammars.compile_error(_lark_of(schema, True))


def _lark_of(schema: Any, compact: bool) -> str:
    if isinstance(schema, bool):
        schema = {"allOf": [schema]}
    whitespace = _ONE_LINE if compact else _SOME_WHITESPACE
    # Setting these options also replaces any in the schema that would make llguidance lenient.
    return f"start: %json {json.dumps(schema | {'x-guidance': whitespace})}"


def _check_keywords(place: str, section: dict[str, Any]) -> None:
    if section.get("uniqueItems") is False:  # it asks for nothing
        del section["uniqueItems"]
    gap = _gap_in_llguidance(section)
    if gap:
        raise InputError(f"the schema cannot be enforced at {place}: {gap}")
    for keyword in filter(_may_be_a_slip, section.keys() - _KEYWORDS):
        meant = get_close_matches(keyword, _KEYWORDS, n=1, cutoff=_LEAST_LIKENESS)
        if meant:
            notify(f"{keyword}, at {place} in the schema, is no keyword and has no effect; did you mean {meant[0]}?")


def _gap_in_llguidance(section: dict[str, Any]) -> str | None:
    """What llguidance accepts, and yet lets an invalid text through."""
    for keyword in section.keys() & _ONLY_IN_DRAFT_3:
        return f"the keyword {keyword} is not supported"
    for keyword in section.keys() & {"const", "enum", *_BOUNDS}:
        is_clamped = (
            keyword in _BOUNDS and isinstance(section[keyword], int) and section[keyword] * _BOUNDS[keyword] > 0
        )
        if _has_huge_integer(section[keyword]) and not is_clamped:
            return f"the keyword {keyword} has an integer beyond 2^53, which would be rounded; make it a string"
    step = section.get("multipleOf")
    if isinstance(step, float) and math.isfinite(step) and Fraction(step) != Fraction(str(step)):
        return f"validators reject some multiples of the keyword multipleOf's {step}; count in a smaller, whole unit"
    least, required = section.get("minProperties"), section.get("required")
    named = len(required) if isinstance(required, list) else 0
    has_free_keys = section.get("additionalProperties") is not False or "patternProperties" in section
    if isinstance(least, int) and least > named + 1 and has_free_keys:
        return "the keyword minProperties could be met by repeating a key; name the keys in required"
    return None


def _tighten_format(section: dict[str, Any]) -> None:
    pattern = _REAL_DATES_AND_TIMES.get(str(section.get("format")))
    others = section.get("allOf", [])
    if pattern and isinstance(others, list):
        section["allOf"] = [*others, {"pattern": pattern}]


def _may_be_a_slip(keyword: str) -> bool:
    return keyword not in ("title", "description", "default", "examples", "id", "$id", "$schema", "$ref", "$comment")


def _combines_schemas(section: dict[str, Any]) -> bool:
    """Where two schemas describe one object, closing either could change what the whole allows."""
    alternatives = section.keys() & {"anyOf", "oneOf", "$ref"}
    says_more = bool(section.keys() & {"properties", "required", "enum", "const", *_SPEAK_OF_OTHER_KEYS})
    return "allOf" in section or len(alternatives) > 1 or bool(alternatives and says_more)


def _close(section: dict[str, Any]) -> None:
    """Models invent keys without end, so an object gets only those listed, unless its schema speaks of others."""
    properties, required = section.get("properties"), section.get("required", [])
    if not properties or section.keys() & {"enum", "const", *_SPEAK_OF_OTHER_KEYS}:
        return
    if isinstance(properties, dict) and isinstance(required, list) and all(str(key) in properties for key in required):
        section["additionalProperties"] = False


def _sections_in(place: str, section: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for keyword, held in section.items():
        children: dict[str, Any] = {}
        if keyword in _HOLD_NAMED_SCHEMAS and isinstance(held, dict):
            children = {f"{keyword}/{name}": child for name, child in held.items()}
        elif keyword in _HOLD_SCHEMAS and isinstance(held, list):
            children = {f"{keyword}/{index}": child for index, child in enumerate(held)}
        elif keyword in _HOLD_SCHEMAS:
            children = {keyword: held}
        yield from ((f"{place}/{path}", child) for path, child in children.items() if isinstance(child, dict))


def _all_sections(schema: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each schema inside this one, itself included, with its place as a JSON pointer."""
    waiting = [("#", schema)]
    seen = set()
    while waiting:
        place, section = waiting.pop()
        if not isinstance(section, dict) or id(section) in seen:
            continue
        seen.add(id(section))
        yield place, section
        reference = str(section.get("$ref"))
        if reference.startswith("#/"):  # it may point anywhere, as into OpenAPI's "components"
            waiting.insert(0, (reference, _pointed_at(schema, reference)))
        waiting += reversed(list(_sections_in(place, section)))


def _pointed_at(schema: Any, pointer: str) -> Any:
    for part in unquote(pointer).split("/")[1:]:
        schema = schema.get(part.replace("~1", "/").replace("~0", "~")) if isinstance(schema, dict) else None
    return schema


def _place_of(problem: str, schema: Any) -> str:
    """llguidance names no place. It is the section with the word at fault, or the innermost with the same error."""
    sections = list(_all_sections(schema))
    keyword = re.search(r'Unimplemented keys: \["([^"]+)"', problem)
    reference = re.search(r"(?:Resource|Pointer) '([^']+)'", problem)
    for place, section in sections:
        if keyword and keyword[1] in section:
            return place
        if reference and reference[1] in str(section.get("$ref")):
            return place
    cause = _explained(problem)
    if cause == grammars.TOO_COMPLEX:  # trying each part would take as long again
        return "#"
    at_fault = "#"
    for place, section in sections[1:_SECTIONS_TRIED]:
        if place.startswith(at_fault):
            error = grammars.compile_error(_lark_of(section, compact=True))
            if error and _explained(error) == cause:
                at_fault = place
    return at_fault


def _explained(problem: str) -> str:
    keywords = re.search(r"Unimplemented keys: (\[.*?\])", problem)
    if keywords:
        return f"the keyword {', '.join(json.loads(keywords[1]))} is not supported"
    if "does not fetch" in problem:
        return "its $ref points outside the schema, and nothing is fetched; put that schema under $defs"
    if "oneOf constraints" in problem:
        return "the keyword oneOf is supported only where its branches exclude one another; use anyOf"
    line = grammars.in_one_line(problem).removeprefix("failed to compile JSON schema: ")
    if "regex parse error" in problem or "lookarounds" in problem:
        return f"the keyword pattern has a fault: {line}"
    return line.replace("Unsatisfiable schema", "no value matches it").replace("Unknown format", "unknown format")
