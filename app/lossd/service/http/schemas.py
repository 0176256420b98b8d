"""Rewrite Pydantic's JSON Schemas in the forms that client generators understand.

Each rule goes by a schema's shape and never by its name, so new operations need nothing here.
"""

from typing import Any

from pydantic.alias_generators import to_pascal

Schema = dict[str, Any]

_NULL = {"type": "null"}
# With no format, Go takes a number for a float32, and Java an integer for 32 bits.
_FORMATS = {"number": "double", "integer": "int64"}
_BOUNDS = {"minimum": "From", "exclusiveMinimum": "Above", "maximum": "To"}


class Components:
    """The parts of a spec that are written once, and referred to wherever they are used."""

    def __init__(self, sections: dict[str, dict[str, Any]]) -> None:
        self._sections = sections

    def share(self, section: str, name: str, part: dict[str, Any]) -> dict[str, str]:
        """A reference to the part. Different parts of one name are numbered."""
        parts, unique, number = self._sections.setdefault(section, {}), name, 1
        while parts.setdefault(unique, part) != part:
            number += 1
            unique = f"{name}{number}"
        return {"$ref": f"#/components/{section}/{unique}"}

    def schema(self, name: str) -> Schema:
        schema: Schema = self._sections["schemas"][name]
        return schema

    def members(self, field: Schema) -> dict[str, Schema]:
        """The properties of the object that a field refers to."""
        names = [_name(choice) for choice in _choices(field) if "$ref" in choice]
        return {
            member: schema
            for name in names
            for member, schema in self.schema(name).get("properties", {}).items()
        }


def portable(schema: Schema, components: Components) -> Schema:
    """A schema that allows the same values."""
    schema = {key: value for key, value in schema.items() if key != "title" and value is not None}
    if "anyOf" in schema:
        choices = _choices(schema)
        del schema["anyOf"]
        return _union(choices, components) | schema
    if "prefixItems" in schema:
        # Generators know no tuples. minItems and maxItems still give the length.
        schema["items"] = {"anyOf": schema.pop("prefixItems")}
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if schema.get("type") in _FORMATS:
        schema["format"] = _FORMATS[schema["type"]]
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            schema[key] = portable(schema[key], components)
    if "properties" in schema:
        fields = schema["properties"].items()
        schema["properties"] = {name: portable(field, components) for name, field in fields}
    return schema


def _choices(schema: Schema) -> list[Schema]:
    """The distinct members of a union, and of any unions within it."""
    if "anyOf" not in schema:
        return [schema]
    choices = [*_choices(member) for member in schema["anyOf"]]
    return [choice for at, choice in enumerate(choices) if choice not in choices[:at]]


def _union(choices: list[Schema], components: Components) -> Schema:
    values = [choice for choice in choices if choice != _NULL]
    if len(values) > 1 and any(value.get("type") == "array" for value in values):
        return _array_union(choices, components)
    union = portable(values[0], components) if len(values) == 1 else _shared(values, components)
    return _or_null(union) if _NULL in choices else union


def _shared(choices: list[Schema], components: Components) -> Schema:
    exact = {"anyOf": [portable(choice, components) for choice in choices]}
    return components.share("schemas", _name({"anyOf": choices}), exact)


def _array_union(choices: list[Schema], components: Components) -> Schema:
    """A union with an array in it, such as that of the arrays from one to four deep.

    Shown one, generators write code that does not compile, or that wraps every number in an
    object. Under a condition that always holds, it means the same to a validator, but generators
    pass over it and offer a list of anything, which may hold numbers or more lists.
    """
    exact = {"anyOf": [portable(choice, components) for choice in choices]}
    hidden: Schema = {"if": {}, "then": exact, "examples": [_example(choices[0])]}
    if all(choice.get("type") in ("array", "null") for choice in choices):
        hidden |= {"type": ["array", "null"] if _NULL in choices else "array", "items": {}}
    return components.share("schemas", _name({"anyOf": choices}), hidden)


def _example(schema: Schema) -> object:
    """/docs would show a list of anything as a list of strings."""
    first = _choices(schema)[0]
    if first.get("type") == "array":
        return [_example(first["items"])]
    return "name" if first.get("type") == "string" else 0.5


def _or_null(schema: Schema) -> Schema:
    if "type" in schema and "enum" not in schema:
        return schema | {"type": [schema["type"], "null"]}
    return {"anyOf": [schema, _NULL]}


def _name(schema: Schema) -> str:
    """A name that says what the schema allows, such as NumberFrom0To1Array."""
    if "$ref" in schema:
        return str(schema["$ref"]).rpartition("/")[2]
    if "anyOf" in schema:
        return "Or".join(dict.fromkeys(map(_name, _choices(schema))))
    if schema.get("type") == "array":
        return _name(schema.get("items", {})).removesuffix("Array") + "Array"
    word = str(schema.get("enum", [schema.get("const", schema.get("type", "any"))])[0])
    bounds = (f"{label}{schema[key]:g}" for key, label in _BOUNDS.items() if key in schema)
    return "".join(filter(str.isalnum, to_pascal(word) + "".join(bounds)))
