"""Fails if a public name is not used in the test of the public surface. Run it with .ci/reference.

The names come from Doxygen's XML, and from the `using` declarations that it leaves out. The match
is by text. A name in a namespace must be written with that namespace. A member must be in a
paragraph that names its class. A function must appear once for each overload. Operators and
constructors have no name to look for.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

XML = Path("build/reference-xml")
TESTS = list(Path("tests/released").glob("*pp"))
# What docs/architecture.md says is not API, besides signatures that name a `detail` type.
NOT_API = re.compile(
    r"mfed::(ad::(Dual|Jet)::combine$|(likelihood|latent)_traits\b.+|detail::\w+$)"
)


class Name(NamedTuple):
    """A name, and every scope through which users reach it."""

    name: str
    scopes: frozenset[str]
    is_member: bool = False


def text(element: Element | None) -> str:
    return "" if element is None else "".join(element.itertext())


def is_api(member: Element, scope: str) -> bool:
    name = text(member.find("name"))
    signature = member.findall("param/type")
    if member.get("kind") in ("variable", "function"):
        signature += member.findall("type")
    return (
        member.get("prot") == "public"
        and re.fullmatch(r"\w+", name) is not None
        and not scope.endswith(f"::{name}")
        and not NOT_API.match(f"{scope}::{name}")
        and not re.search(r"=\s*delete", text(member.find("argsstring")))
        and not any("detail::" in text(kind) for kind in signature)
        and (member.get("kind") != "function" or text(member.find("type")) != "")  # Constructors.
    )


def documented() -> Iterator[Name]:
    """Gives a function once for each overload."""
    # An inherited member is listed under every heir, so its place in the source identifies it.
    owners: dict[tuple[str, str], set[str]] = defaultdict(set)
    aliases: dict[str, set[str]] = defaultdict(set)
    for kind in ("namespace", "class", "struct", "concept"):
        for path in XML.glob(f"{kind}mfed*.xml"):
            compound = ElementTree.parse(path).getroot()[0]
            scope = text(compound.find("compoundname"))
            if kind == "namespace" and "::detail" in scope:
                continue
            if kind != "namespace" and not NOT_API.match(scope):
                outer, _, name = scope.rpartition("::")
                yield Name(name, frozenset([outer]))
            for member in compound.iterfind("sectiondef/memberdef"):
                if not is_api(member, scope):
                    continue
                name = text(member.find("name"))
                for value in member.iterfind("enumvalue/name"):
                    yield Name(text(value), frozenset([f"{scope}::{name}"]))
                if kind != "namespace":
                    location = next(member.iter("location"))
                    owners[name, f"{location.get('file')}:{location.get('line')}"].add(scope)
                    continue
                yield Name(name, frozenset([scope]))
                if member.get("kind") == "typedef":
                    target = text(member.find("type")).partition("<")[0].strip()
                    aliases[f"mfed::{target}"].add(f"{scope}::{name}")
    for (name, _), scopes in owners.items():
        hidden = {scope for scope in scopes if "::detail" in scope}
        public = (scopes - hidden).union(*(aliases[scope] for scope in hidden))
        yield Name(name, frozenset(public or hidden), is_member=True)


def re_exported() -> Iterator[Name]:
    for path in Path("include/mfed").rglob("*.hpp"):
        scope = ""
        for line in path.read_text().splitlines():
            if opened := re.match(r"namespace (\S+) \{", line):
                scope += f"::{opened[1]}"
            elif closed := re.match(r"\}  // namespace (\S+)", line):
                scope = scope.removesuffix(f"::{closed[1]}")
            elif (used := re.match(r"using [\w:]+::(\w+);", line)) and "detail" not in scope:
                yield Name(used[1], frozenset([scope[2:]]))


def uses(name: Name, paragraphs: list[str]) -> int:
    if name.is_member:
        classes = "|".join("::".join(scope.split("::")[-2:]) for scope in name.scopes)
        paragraphs = [part for part in paragraphs if re.search(rf"\b({classes})\b", part)]
        pattern = rf"(\.|::|->){name.name}\b"
    else:
        pattern = rf"\b{min(name.scopes).rpartition('::')[2]}::{name.name}\b"
    return len(re.findall(pattern, re.sub(r"//.*", "", "\n".join(paragraphs))))


def main() -> int:
    paragraphs = [part for path in TESTS for part in path.read_text().split("\n\n")]
    names = Counter(documented())
    if not names:
        sys.exit(f"{XML} holds no names; run doxygen docs/Doxyfile first")
    names.update(set(re_exported()))
    missing = [
        f"{min(name.scopes)}::{name.name}: {found} uses of {wanted} declarations"
        for name, wanted in names.items()
        if (found := uses(name, paragraphs)) < wanted
    ]
    for line in sorted(missing):
        print(line)
    print(f"{len(missing)} of {len(names)} public names lack a pin; see tests/released/pins.hpp")
    return 1 if missing else 0


if __name__ == "__main__":
    sys.exit(main())
