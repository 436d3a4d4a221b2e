"""XML from nested dictionaries, in their order."""

from collections.abc import Mapping
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from emberwatch.journal.wording import legible


def add_children(parent: Element, children: Mapping[str, object]) -> Element:
    """A list repeats its tag, None leaves it out, and a key like `@name` is an attribute."""
    for tag, content in children.items():
        for item in content if isinstance(content, list) else [content]:
            if tag.startswith("@"):
                parent.set(tag[1:], str(item))
            elif isinstance(item, Mapping):
                add_children(SubElement(parent, tag), item)
            elif item is not None:
                SubElement(parent, tag).text = legible(str(item))
    return parent


def document(root: Element) -> bytes:
    indent(root)
    return bytes(tostring(root, encoding="UTF-8", xml_declaration=True)) + b"\n"
