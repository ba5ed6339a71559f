"""One typed class per answer gives the schema, the prompt's field list and the parser."""

import json
import re
from typing import Any, Literal, Self, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, ValidationInfo, field_validator

Schema = dict[str, Any]

# Providers refuse these keywords, so they are said in words and enforced here.
BOUNDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "exclusiveMinimum": "above {}",
    "exclusiveMaximum": "below {}",
    "maxLength": "at most {} characters",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
}
FENCED = re.compile(r"\A```(?:json)?\s*(.*?)\s*```\Z", re.DOTALL)
LEAKED_MARKUP = re.compile(r"</?cite\b[^<>]*>|\x00")


class InvalidAnswer(Exception):
    """What is wrong with an answer, worded so that the model can repair it."""


class Answer(BaseModel):
    """Base of every model answer and of each object nested in one."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_strip_whitespace=True)

    @field_validator("*", mode="before")
    @classmethod
    def _tidy(cls, value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str):
            return value
        annotation = cls.model_fields[str(info.field_name)].annotation
        if get_origin(annotation) is Literal:
            choices = {str(choice).casefold(): choice for choice in get_args(annotation)}
            return choices.get(value.strip().casefold(), value)
        return LEAKED_MARKUP.sub("", value)

    @classmethod
    def parse(cls, text: str) -> Self:
        """The whole text must be the answer: a decision is never fished out of prose."""
        try:
            return cls.model_validate_json(FENCED.sub(r"\1", text.strip()))
        except ValidationError as error:
            faults = [f"{'.'.join(map(str, e['loc'])) or 'answer'}: {e['msg']}" for e in error.errors()]
            raise InvalidAnswer("; ".join(faults[:8])) from error

    @classmethod
    def strict_schema(cls) -> Schema:
        """The subset of JSON Schema that every provider accepts."""
        schema = cls.model_json_schema()
        return _close(schema, schema.get("$defs", {}))

    @classmethod
    def field_list(cls) -> str:
        return "\n".join(_field_lines(cls.strict_schema(), depth=0))


def _close(node: Schema, definitions: Schema) -> Schema:
    if "$ref" in node:
        node = definitions[node["$ref"].rpartition("/")[2]] | {k: v for k, v in node.items() if k != "$ref"}
    closed = {key: node[key] for key in ("type", "enum") if key in node}
    if "const" in node:
        closed["enum"] = [node["const"]]
    if "anyOf" in node:
        closed["anyOf"] = [_close(option, definitions) for option in node["anyOf"]]
    if "items" in node:
        closed["items"] = _close(node["items"], definitions)
    if not closed or (node.get("type") == "object" and "properties" not in node):
        raise TypeError(f"An answer cannot hold a free-form value: {node}")
    if "properties" in node:
        closed["properties"] = {name: _close(part, definitions) for name, part in node["properties"].items()}
        closed |= {"required": list(node["properties"]), "additionalProperties": False}
    bounds = ", ".join(words.format(node[key]) for key, words in BOUNDS.items() if key in node)
    if description := f"{node.get('description', '')} {f'({bounds})' if bounds else ''}".strip():
        closed["description"] = description
    return closed


def _field_lines(node: Schema, depth: int) -> list[str]:
    lines = []
    for name, field in node.get("properties", {}).items():
        lines.append(f"{'  ' * depth}- {name} ({_kind(field)}): {field.get('description', '')}".rstrip(": "))
        for option in field.get("anyOf", [field]):
            lines += _field_lines(option.get("items", option), depth + 1)
    return lines


def _kind(node: Schema) -> str:
    if "anyOf" in node:
        return " or ".join(_kind(option) for option in node["anyOf"])
    if "enum" in node:
        return " | ".join(json.dumps(choice, ensure_ascii=False) for choice in node["enum"])
    return f"list of {_kind(node['items'])}" if "items" in node else node["type"]
