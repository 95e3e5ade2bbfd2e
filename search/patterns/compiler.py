"""Compiling a pattern: looking up its domains and topics, and checking that it makes sense."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from types import MappingProxyType
from typing import NamedTuple

from search.patterns import nodes, parser
from search.patterns.nodes import Condition, PatternNode
from search.patterns.parser import PatternError, Syntax, UnknownTopicError, parse
from search.patterns.regexes import WordRegex
from search.text.folding import fold
from search.text.tokens import is_unspaced
from search.text.versions import VersionKey, version_key

DOMAINS = ("word", "number", "money", "percent", "date", "time", "email", "url")
# Only after a colon: `$name` and `$version` are variables without a domain.
EXPLICIT_DOMAINS = ("version", "name")
ORDERED_DOMAINS = ("number", "money", "percent", "version")
MAX_TOTAL_DEPTH = 100  # of groups, domains and topics together
MAX_TOTAL_LENGTH = 100_000  # with each domain and topic that is used
# What `@item` matches. It opens an item's whole line, and Unicode keeps it out of all text.
ITEM_MARK = "\ufdd2"

Domains = Mapping[str, str]
NamedTopics = Mapping[str, tuple[str, Domains] | tuple[str, Domains, bool]]


@dataclass(frozen=True, slots=True)
class Pattern:
    source: str
    variables: tuple[str, ...]
    terms: tuple[str, ...]  # the folded words and phrases that it looks for, without "*"
    references: frozenset[str]  # the topics that it uses, directly or not
    fingerprint: str  # equal for patterns that mean the same
    # Every match holds one of these folded phrases as whole words, the last of which is a prefix
    # if "*" follows. Empty if there is no such list, as for `$money`. With `word_forms`, a match
    # may hold another form of the last word instead.
    required: tuple[str, ...]
    root: PatternNode = field(repr=False, compare=False)
    phrases: tuple[nodes.Phrase, ...] = field(repr=False, compare=False)

    @property
    def word_forms(self) -> bool:
        """Whether any of its words, or of the topics that it uses, stands for other forms too."""
        return self.root.inflected

    @property
    def wants_items(self) -> bool:
        """Whether it uses the built-in `@item`."""
        return any(phrase.keys == (ITEM_MARK,) for phrase in self.phrases)


def compile_pattern(
    source: str,
    domains: Domains = MappingProxyType({}),
    named: NamedTopics = MappingProxyType({}),
    *,
    word_forms: bool = False,
    conditions: bool = True,
) -> Pattern:
    """With `word_forms`, each unquoted word also matches its other forms in the page's language.

    `named` gives the source, domains and `word_forms` of each topic that `@name` may stand for.
    Without `conditions`, `$money<40` matches any amount.
    """
    compiler = _Compiler(named, conditions)
    tree = parse(source)
    root = compiler.build(tree, _Scope("", domains, word_forms), _Place())
    if not root.anchored:
        raise PatternError(
            _unanchored_column(tree),
            "there is nothing to look for. Add a word, or give a variable a domain: $price:money",
        )
    phrases = _positive_phrases(root)
    variables = [
        name if count == 1 else f"{name}_{count}"
        for name, repeats in root.variables.items()
        for count in range(1, repeats + 1)
    ]
    return Pattern(
        source=source,
        variables=tuple(dict.fromkeys(variables)),
        terms=tuple(dict.fromkeys(p.text.replace("*", "") for p in phrases if p.clauses)),
        references=frozenset(compiler.references),
        fingerprint=root.digest.hex(),
        required=_required(root),
        root=root,
        phrases=phrases,
    )


class _Scope(NamedTuple):
    topic: str
    domains: Domains
    word_forms: bool = False


class _Place(NamedTuple):
    first: bool = True  # nothing of the pattern stands before it
    last: bool = True
    after_number: bool = False


class _Compiler:
    def __init__(self, named: NamedTopics, conditions: bool) -> None:
        self.named, self.conditions = named, conditions
        self.references: set[str] = set()
        self.built: dict[tuple[str, str, _Place], PatternNode] = {}
        self.open: list[tuple[str, str]] = []  # the domains and topics being built
        self.depth = self.length = 0

    def build(self, tree: Syntax, scope: _Scope, place: _Place) -> PatternNode:
        self.depth += 1
        node = None if self.depth > MAX_TOTAL_DEPTH else self._build(tree, scope, place)
        self.depth -= 1
        if node is None or node.depth > MAX_TOTAL_DEPTH:
            problem = f"groups, domains and topics are nested more than {MAX_TOTAL_DEPTH} deep."
            raise PatternError(tree.column, f"{problem} Use fewer levels.")
        return node

    def _build(self, tree: Syntax, scope: _Scope, place: _Place) -> PatternNode:
        match tree:
            case parser.Term():
                is_unit = place.after_number and tree.keys[0][0].isalpha()
                is_unit = is_unit and not is_unspaced(tree.keys[0])
                return _phrase(tree.keys, tree.text, is_unit, scope.word_forms and _has_forms(tree))
            case parser.RegexTerm():
                return _regex(tree)
            case parser.Variable():
                return self._variable(tree, scope, place)
            case parser.Reference():
                return self._topic(tree, place)
            case parser.Negation():
                return self._absent(tree, scope)
            case parser.Brackets(bracket="["):
                return self._in_order(tree.members, scope, place)
            case parser.Brackets(bracket="("):
                return self._all_of(tree.members, scope, place)
            case _:
                return _joined(nodes.AnyOf, [self.build(m, scope, place) for m in tree.members])

    def _absent(self, tree: parser.Negation, scope: _Scope) -> PatternNode:
        member = self.build(tree.member, scope, _Place())
        if not member.anchored:
            raise PatternError(tree.column, '"-" has nothing to rule out. Give it a word: -sale')
        return nodes.Absent(member)

    def _in_order(self, members: Sequence[Syntax], scope: _Scope, place: _Place) -> PatternNode:
        members = _flattened(members)
        absent = [self.build(m, scope, place) for m in members if isinstance(m, parser.Negation)]
        present = [member for member in members if not isinstance(member, parser.Negation)]
        built: list[PatternNode] = []
        for at, member in enumerate(present):
            after_number = _is_number(built[-1]) if built else place.after_number
            here = _Place(
                place.first and at == 0, place.last and at == len(present) - 1, after_number
            )
            built.append(self.build(member, scope, here))
        leading, trailing = _count_free(built), _count_free(built[::-1])
        if place.first and 0 < leading < len(built):
            built[leading] = nodes.Flanked(built[leading], "before", leading)
        if place.last and 0 < trailing < len(built):
            built[-trailing - 1] = nodes.Flanked(built[-trailing - 1], "after", trailing)
        return _joined(nodes.InOrder, sorted(absent, key=lambda node: node.digest) + built)

    def _all_of(self, members: Sequence[Syntax], scope: _Scope, place: _Place) -> PatternNode:
        """A variable without a domain is kept in order with its neighbour, which bounds it."""
        runs: list[list[Syntax]] = []
        for member in members:
            if runs and (_is_free(member, scope) or all(_is_free(m, scope) for m in runs[-1])):
                runs[-1].append(member)
            else:
                runs.append([member])
        return _joined(nodes.AllOf, [self._in_order(run, scope, place) for run in runs])

    def _variable(self, tree: parser.Variable, scope: _Scope, place: _Place) -> PatternNode:
        if _is_free(tree, scope):
            if tree.conditions:
                raise _misplaced_condition(tree)
            return nodes.Free(tree.name, place.first, place.last)
        name = tree.domain or tree.name
        if not isinstance(name, str):
            domain = self.build(name, scope, place)
        elif name not in scope.domains:
            domain = _typed(name, tree)
        else:
            domain = self._domain(name, tree.column, scope, place)
        if tree.conditions and self.conditions:
            if not isinstance(domain, nodes.Typed) or domain.kind not in ORDERED_DOMAINS:
                raise _misplaced_condition(tree)
            domain = _with_conditions(domain, tree.conditions)
        return nodes.Bound(tree.name, domain)

    def _domain(self, name: str, column: int, scope: _Scope, place: _Place) -> PatternNode:
        source = scope.domains[name].strip()
        kind = "".join(takewhile(str.isalpha, source)).lower()
        if kind in DOMAINS and source[len(kind) :].lstrip()[:1] in "<=>":  # "money", "money<100"
            inner = self._part(f"${name}", f"$value:{source}", column, _Scope("", {}), place)
            return inner.members[0] if isinstance(inner, nodes.Bound) else inner
        return self._part(f"${name}", source, column, scope, place)

    def _topic(self, tree: parser.Reference, place: _Place) -> PatternNode:
        name: str | None = tree.name
        if name not in self.named:
            name = next((known for known in self.named if fold(known) == fold(tree.name)), None)
        if name is None and fold(tree.name) == "item":
            return _phrase((ITEM_MARK,), ITEM_MARK, False, False)
        if name is None:
            advice = f'Give a topic that name, or write "@{tree.name}" in quotes to look for it.'
            raise UnknownTopicError(tree.column, f'you have no topic named "{tree.name}". {advice}')
        self.references.add(name)
        topic = self.named[name]
        return self._part(f"@{name}", topic[0], tree.column, _Scope(name, *topic[1:]), place)

    def _part(
        self, label: str, source: str, column: int, scope: _Scope, place: _Place
    ) -> PatternNode:
        """A domain or a topic, built once however often it is used."""
        key = (scope.topic, f"{label} {source}", place)
        if key in self.built:
            return self.built[key]
        if key[:2] in self.open:
            cycle = [part.split()[0] for _, part in self.open[self.open.index(key[:2]) :]]
            path = " → ".join([*cycle, label])
            raise PatternError(column, f"{label} uses itself ({path}). Break the cycle.")
        self.length += len(source)
        if self.length > MAX_TOTAL_LENGTH:
            problem = f"its domains and topics are over {MAX_TOTAL_LENGTH:,} characters together."
            raise PatternError(column, f"{problem} Use fewer or shorter ones.")
        self.open.append(key[:2])
        try:
            self.built[key] = self.build(parse(source), scope, place)
        except PatternError as error:
            is_located = error.problem.startswith("in ")
            kind = "topic" if label[0] == "@" else "the domain of"
            where = "" if is_located else f"in {kind} {label}, column {error.column}: "
            raise type(error)(column, where + error.problem) from None
        self.open.pop()
        return self.built[key]


# Topics share many words, and a node never changes.
_phrase = lru_cache(maxsize=8192)(nodes.Phrase)


def _regex(tree: parser.RegexTerm) -> PatternNode:
    try:
        return nodes.Regex(WordRegex(tree.source))
    except ValueError as error:
        advice = "Use RE2 syntax, which has no look-around and no back-references."
        raise PatternError(tree.column, f"this regex is not valid ({error}). {advice}") from None


def _typed(name: str, variable: parser.Variable) -> PatternNode:
    known = DOMAINS + EXPLICIT_DOMAINS
    if name.lower() not in known:
        raise PatternError(
            variable.column + len(variable.name) + 2,
            f'there is no domain "{name}". Use one of {", ".join(known)}, or define it: '
            f"{name}={{red green}}",
        )
    return nodes.Typed(name.lower())


def _with_conditions(
    domain: nodes.Typed, written: Sequence[parser.ComparisonSyntax]
) -> PatternNode:
    conditions = tuple(Condition(each.operator, _bound(domain.kind, each)) for each in written)
    signs = {each.currency for each in written if each.currency and domain.kind == "money"}
    return nodes.Typed(domain.kind, domain.conditions + conditions, domain.signs | signs)


def _bound(kind: str, written: parser.ComparisonSyntax) -> float | VersionKey:
    if kind == "version":
        if written.currency or not (key := version_key(written.bound)):
            raise PatternError(written.column, "a version is compared with one such as 2.10.")
        return key
    try:
        return float(written.bound.replace(",", ""))
    except ValueError:
        advice = "Write one such as 1299.5, or use the domain version."
        raise PatternError(written.column, f'"{written.bound}" is no number. {advice}') from None


def _has_forms(term: parser.Term) -> bool:
    """Not "us", `launch*`, `node.js` or anything in quotes."""
    last = term.keys[-1]
    is_plain = not term.quoted and all(map(str.isalnum, term.keys))
    return is_plain and len(last) > 2 and last.isalpha() and not is_unspaced(last)


def _misplaced_condition(variable: parser.Variable) -> PatternError:
    advice = f"Give it one of them: ${variable.name}:number<100"
    problem = f"a condition needs the domain version, number, money or percent. {advice}"
    return PatternError(variable.column, problem)


def _is_free(tree: Syntax, scope: _Scope) -> bool:
    return (
        isinstance(tree, parser.Variable)
        and not tree.domain
        and tree.name not in scope.domains
        and tree.name.lower() not in DOMAINS
    )


def _is_number(node: PatternNode) -> bool:
    domain = node.members[0] if isinstance(node, nodes.Bound) else None
    return isinstance(domain, nodes.Typed) and domain.kind == "number"


def _count_free(built: Sequence[PatternNode]) -> int:
    return len(list(takewhile(lambda node: isinstance(node, nodes.Free), built)))


def _joined(
    kind: type[nodes.InOrder | nodes.AllOf | nodes.AnyOf], members: list[PatternNode]
) -> PatternNode:
    return members[0] if len(members) == 1 else kind(members)


def _flattened(members: Sequence[Syntax]) -> list[Syntax]:
    flat = []
    for member in members:
        if isinstance(member, parser.Brackets) and (
            member.bracket == "[" or len(member.members) == 1
        ):
            flat += _flattened(member.members)
        else:
            flat.append(member)
    return flat


def _unanchored_column(tree: Syntax) -> int:
    """In a choice, point at the member that is to blame."""
    if isinstance(tree, parser.Brackets) and tree.bracket == "{":
        loose = (m for m in tree.members if isinstance(m, parser.Negation | parser.Variable))
        return next(loose, tree).column
    return tree.column


def _positive_phrases(root: PatternNode) -> tuple[nodes.Phrase, ...]:
    seen: dict[PatternNode, None] = {}
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node not in seen and not isinstance(node, nodes.Absent):
            seen[node] = None
            waiting += reversed(node.members)
    return tuple(node for node in seen if isinstance(node, nodes.Phrase))


def _required(root: PatternNode) -> tuple[str, ...]:
    for clause in root.clauses:
        if not any(needle.open_left for needle in clause):
            return tuple(sorted(map(_spelled, clause)))
    return ()


@lru_cache(maxsize=8192)
def _spelled(needle: nodes.Needle) -> str:
    text = needle.words[0]
    for word in needle.words[1:]:
        text += word if is_unspaced(text[-1]) and is_unspaced(word) else f" {word}"
    return text + "*" * needle.open_right
