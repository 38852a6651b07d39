"""Flaws that a judge passes over: a fragment, a stutter, a word out of place, or two sentences spliced together.

An entailment model asks only whether the evidence has all that the claim says, and it has all that a fragment says.
"""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import NamedTuple

from cuaderno.notebook.checking.evidence import Candidate, Claim, keys_in, share_found
from cuaderno.notebook.checking.premises import points_back
from cuaderno.notebook.checking.verdicts import Doubt
from cuaderno.text.formulas import FORMULA
from cuaderno.text.terms import Term
from cuaderno.text.words import FUNCTION_WORDS, without_accents

_TOKEN = re.compile(rf"{FORMULA}|\w+(?:['’.,-]\w+)*|[,;:()—]")
_MOST_TOKENS = 200  # of a claim or a sentence; it bounds the time of aligning them
_PUNCTUATION = frozenset(",;:()—")
_CONDITIONS = frozenset("si cuando salvo excepto mientras siempre if when unless except whenever provided".split())
_SUBORDINATORS = _CONDITIONS | frozenset("aunque porque como although because since while".split())
_COORDINATORS = frozenset("y e o u ni pero sino and or nor but".split())
_RELATIVES = frozenset("que cual donde entonces that which where then".split())
_PREPOSITIONS = frozenset("a al con de del desde en entre hacia hasta para por segun sin sobre".split()) | frozenset(
    "at by for from in into of on to with".split()
)
_ARTICLES = frozenset("el la los las un una unos unas the an".split())
# English may end on a preposition ("what it depends on"), and so those are not here.
_NEVER_LAST = _ARTICLES | _COORDINATORS | frozenset("a al con de del desde en entre hacia para por sin".split())
_NEVER_LAST |= frozenset(
    "que cuyo cuya su sus se como porque aunque cuando cada muy because although whose its".split()
)
_NEVER_FIRST = frozenset("cuyo cuya cuyos cuyas sino whose".split())
_COMMON_VERBS = frozenset(
    "es son era fue sera seran esta estan se ha han hay tiene tienen puede pueden debe deben "
    "is are was were has have can will must".split()
)
# Function words are no terms, but one of these in its opposite's place changes what is said.
_OPPOSITES = {
    frozenset(pair.split("/"))
    for pair in """y/o desde/hasta mas/menos todos/algunos todas/algunas porque/aunque puede/debe pueden/deben
    and/or from/to more/less all/some because/although can/must may/must""".split()
}
_PLAIN_FUNCTION_WORDS = frozenset(map(without_accents, FUNCTION_WORDS))
_BETWEEN_LISTED = re.compile(r"(?:,|,? (?:[yeou]|ni|and|or)) (?:\w{1,3} )?")
_FEWEST_WORDS = 3
_FEWEST_COPIED = 4  # words, for a claim to be a near-copy or a piece of one to be a stretch of a sentence
_NEAR_COPY_FROM = 0.7  # of a claim's words, in the sentence's order
_ABOUT_ONE_SENTENCE_FROM = 0.5  # of a claim's terms
_SPLICED_AMONG = 6  # of the closest sentences
_LONGEST_SWAP = 2  # terms
_MISSPELLING_FROM = 0.75  # of the letters
_LONGEST_STUTTER = 4  # words
_SCRAMBLED_UNDER = 0.4  # of a claim's pairs of words


class _Word(NamedTuple):
    plain: str  # in lower case, and without accents
    term: Term | None  # None for a function word or a sign
    start: int
    end: int

    @property
    def key(self) -> str:
        return self.term.key if self.term else self.plain


class _Change(NamedTuple):
    old: list[_Word]
    new: list[_Word]


def is_fragment(claim: Claim, closest: Candidate) -> bool:
    """Whether it is too short to state anything, stops in mid-phrase, or is a piece torn from the sentence."""
    words = _words_of(claim.text, claim.terms)
    plain = [word.plain for word in words]
    if sum(word not in _PUNCTUATION for word in plain) < _FEWEST_WORDS and not _has_a_formula(claim):
        return len(claim.terms) < 2 or claim.text[:1].islower()
    ending = claim.text.rstrip(". ")
    # "el eje y" ends on a name, and the note shows it.
    ends_on_a_name = len(plain[-1]) == 1 and _ends_a_clause(plain[-2:], closest)
    last_word = ending.rpartition(" ")[2]  # with its accent: "él" and "cuándo" may end a sentence
    if (last_word in _NEVER_LAST and not ends_on_a_name) or plain[0] in _NEVER_FIRST:
        return True
    if ending.endswith((",", "(", "…")) or claim.text.endswith("..."):
        return True
    return _is_torn_from(plain, _plain_words(closest.text))


def flaws_of(claim: Claim, cover: Sequence[Candidate], ranking: Sequence[Candidate], is_rewording: bool) -> list[Doubt]:
    """Both lists have the closest sentence first. In a rewording of it, even a synonym in a near-copy is doubted."""
    words = _words_of(claim.text, claim.terms)
    plain = [word.plain for word in words]
    sources = [_plain_words(" ".join([*sentence.lead_ins, sentence.text])) for sentence in cover]
    if _stutters(plain, sources) or _is_scrambled(plain, sources):
        return ["garbled"]
    if _is_spliced(plain, ranking[:_SPLICED_AMONG]):
        return ["spliced"]
    if _exchanges_two_words(words, cover[0]) or _takes_a_rival_term(claim, ranking):
        return ["word"]
    changes = _changes(words, cover[0]) or []
    return [doubt for change in changes if (doubt := _doubt_about(change, claim, cover, is_rewording))]


def is_near_copy(claim: Claim, closest: Candidate) -> bool:
    return _changes(_words_of(claim.text, claim.terms), closest) is not None


def with_swaps_undone(claim: Claim, closest: Candidate) -> str:
    """A near-copy, with the sentence's own words back in place of any new ones. Any other claim, as it is."""
    text = claim.text
    for change in reversed(_changes(_words_of(claim.text, claim.terms), closest) or []):
        brings_a_word = any(term.key not in closest.keys for term in _terms_in(change.new))
        if brings_a_word and 0 < len(_terms_in(change.old)) <= _LONGEST_SWAP:
            original = closest.text[change.old[0].start : change.old[-1].end]
            text = text[: change.new[0].start] + original + text[change.new[-1].end :]
    return text


def _words_of(text: str, terms: Sequence[Term]) -> list[_Word]:
    terms_by_start = {term.start: term for term in terms}
    tokens = zip(range(_MOST_TOKENS), _TOKEN.finditer(text), strict=False)
    return [
        _Word(without_accents(token[0].lower()), terms_by_start.get(token.start()), *token.span())
        for _, token in tokens
    ]


def _plain_words(text: str) -> list[str]:
    return [word.plain for word in _words_of(text, [])]


def _terms_in(words: list[_Word]) -> list[Term]:
    return [word.term for word in words if word.term]


def _has_a_formula(claim: Claim) -> bool:
    return any(term.kind == "formula" for term in claim.terms)


# Fragments


def _ends_a_clause(words: list[str], sentence: Candidate) -> bool:
    source = [*_plain_words(sentence.text), ","]
    return any(_start_of([*words, sign], source) is not None for sign in _PUNCTUATION)


def _is_torn_from(claim: list[str], sentence: list[str]) -> bool:
    """Whether it is a stretch of the sentence that starts or stops where no clause does."""
    start = _start_of(claim, sentence)
    if start is None or claim == sentence:
        return False
    before, after = sentence[:start], sentence[start + len(claim) :]
    opens_a_clause = not before or before[-1] in _PUNCTUATION | _COORDINATORS | _RELATIVES | _SUBORDINATORS
    if not (opens_a_clause or _is_an_opening_phrase(before, claim)) or claim[0] in _RELATIVES | _COORDINATORS:
        return True
    if not after:
        return False
    if claim[0] in _SUBORDINATORS | _PREPOSITIONS and "," not in claim:  # its main clause is still to come
        return True
    if after[0] in _PUNCTUATION:
        return False
    if after[0] in _RELATIVES and len(after) > len(claim):  # "Es un protocolo", without what tells which
        return True
    if after[0] not in _COORDINATORS | _SUBORDINATORS | _PREPOSITIONS | _RELATIVES:
        # What comes next may be the verb of a subject, or only an adjective that the claim can do without.
        has_its_verb = len(claim) > len(after) or not _COMMON_VERBS.isdisjoint(claim[:-1])
        if not has_its_verb or claim[-1] in _PLAIN_FUNCTION_WORDS or after[0] in _ARTICLES:
            return True
    rest_of_clause = _until(after, _PUNCTUATION | _COORDINATORS | _SUBORDINATORS | _RELATIVES)
    return _COMMON_VERBS.isdisjoint(claim) and not _COMMON_VERBS.isdisjoint(rest_of_clause)


def _is_an_opening_phrase(before: list[str], rest: list[str]) -> bool:
    """As "Por eso" is, whose comma is often left out."""
    is_short = len(before) <= _FEWEST_WORDS and before[-1] not in _PREPOSITIONS | _ARTICLES
    return is_short and before[0] in _PREPOSITIONS and rest[0] not in _PREPOSITIONS


def _start_of(stretch: list[str], words: list[str]) -> int | None:
    return next((at for at in range(len(words)) if words[at : at + len(stretch)] == stretch), None)


def _until(words: list[str], stops: frozenset[str]) -> list[str]:
    return words[: next((at for at, word in enumerate(words) if word in stops), len(words))]


# Nonsense


def _stutters(claim: list[str], sources: list[list[str]]) -> bool:
    """Whether some words come twice in a row, as they do not in the note."""
    for length in range(1, _LONGEST_STUTTER + 1):
        for start in range(len(claim) - 2 * length + 1):
            twice = claim[start : start + 2 * length]
            is_repeated = twice[:length] == twice[length:] and any(len(word) > 1 and word.isalpha() for word in twice)
            if is_repeated and all(_start_of(twice, source) is None for source in sources):
                return True
    return False


def _is_scrambled(claim: list[str], sources: list[list[str]]) -> bool:
    """Whether it has only the note's own words, and few of them beside the same neighbours."""
    known_words = {word for source in sources for word in source}
    known_pairs = {pair for source in sources for pair in pairwise(source)}
    pairs = list(pairwise(claim))
    if len(pairs) <= _FEWEST_COPIED or not known_words.issuperset(claim):
        return False
    return sum(pair in known_pairs for pair in pairs) < _SCRAMBLED_UNDER * len(pairs)


def _is_spliced(claim: list[str], evidence: Sequence[Candidate]) -> bool:
    """Whether a stretch of one sentence runs straight on into a stretch of another, in place of what that follows."""
    sources = [_plain_words(sentence.text) for sentence in evidence]
    heads = [_longest_opening(claim, source) for source in sources]
    tails = [_longest_opening(claim[::-1], source[::-1]) for source in sources]
    if len(claim) in heads:
        return False
    for first, head in enumerate(heads):
        for second, tail in enumerate(tails):
            meet = first != second and min(head, tail) >= _FEWEST_WORDS and head + tail >= len(claim)
            if meet and not _goes_on_from(evidence[first], evidence[second], claim[-tail:]):
                return True
    return False


def _longest_opening(claim: list[str], source: list[str]) -> int:
    """How many of the claim's first words the source has in a row."""
    starts = list(range(len(source)))
    for length, word in enumerate(claim):
        starts = [at for at in starts if source[at + length : at + length + 1] == [word]]
        if not starts:
            return length
    return len(claim)


def _goes_on_from(first: Candidate, second: Candidate, tail: list[str]) -> bool:
    """Whether joining them is sound: an item to its lead-in, a pronoun to what it stands for, or two clauses."""
    follows_it = second.position == first.position + 1 and points_back(second.text)
    is_whole = _start_of(tail, _plain_words(second.text)) == 0
    return first.text in second.lead_ins or follows_it or is_whole or not _COORDINATORS.isdisjoint(tail[:2])


# Near-copies


def _changes(claim: list[_Word], sentence: Candidate) -> list[_Change] | None:
    """What the claim alters in the sentence. None, unless it is a near-copy."""
    source = _words_of(sentence.text, sentence.terms)
    matcher = SequenceMatcher(None, [word.key for word in source], [word.key for word in claim], autojunk=False)
    copied = sum(block.size for block in matcher.get_matching_blocks())
    if copied < max(_FEWEST_COPIED, _NEAR_COPY_FROM * len(claim)):
        return None
    changes = []
    for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        old, new = source[old_start:old_end], claim[new_start:new_end]
        if kind == "equal":
            continue
        # Where the claim stops or starts short of the sentence, only the words next to the cut were replaced.
        if new and new_end == len(claim):
            old = old[: len(new) + 1]
        elif new and new_start == 0:
            old = old[-len(new) - 1 :]
        changes.append(_Change(old, new))
    return changes


def _exchanges_two_words(claim: list[_Word], sentence: Candidate) -> bool:
    """Whether it is a stretch of the sentence, but for two terms that are each in the other's place."""
    source = _words_of(sentence.text, sentence.terms)
    for start in range(len(source) - len(claim) + 1):
        differing = [(old, new) for old, new in zip(source[start:], claim, strict=False) if old.key != new.key]
        if len(differing) == 2:
            (first, new_first), (second, new_second) = differing
            if first.term and second.term and (first.key, second.key) == (new_second.key, new_first.key):
                return not _are_listed(first.term, second.term, sentence)
    return False


def _takes_a_rival_term(claim: Claim, ranking: Sequence[Candidate]) -> bool:
    """Whether the closest sentence has "campo eléctrico" where the claim has the note's "campo magnético"."""
    closest = ranking[0]
    own_pairs = _adjacent_pairs(closest.text, closest.terms)
    elsewhere = {pair for other in ranking[1:] for pair in _adjacent_pairs(other.text, other.terms)}
    if share_found(claim.keys, closest.keys) < _ABOUT_ONE_SENTENCE_FROM:
        return False
    noun, modifier = (1, 0) if claim.language == "en" else (0, 1)
    for pair in _adjacent_pairs(claim.text, claim.terms) & elsewhere:
        replaced = {own[modifier] for own in own_pairs if own[noun] == pair[noun]}
        if pair[modifier] not in closest.keys and replaced and replaced.isdisjoint(claim.keys):
            return True
    return False


def _adjacent_pairs(text: str, terms: Sequence[Term]) -> set[tuple[str, str]]:
    """Of the words that have only a space between them."""
    return {
        (first.key, second.key)
        for first, second in pairwise(terms)
        if first.kind == second.kind == "word" and text[first.start + len(first.text) : second.start] == " "
    }


def _doubt_about(change: _Change, claim: Claim, evidence: Sequence[Candidate], is_rewording: bool) -> Doubt | None:
    if _drops_a_condition(change, claim):
        return "condition"
    if any(frozenset([old.plain, new.plain]) in _OPPOSITES for old in change.old[:2] for new in change.new[:2]):
        return "word"
    old_terms, new_terms = _terms_in(change.old), _terms_in(change.new)
    known = keys_in(evidence)
    unknown = [term for term in new_terms if term.key not in known]
    if any(_is_misspelling(new, old) for new in unknown for old in old_terms):
        return "garbled"
    is_out_of_place = any(term.key in evidence[0].own_keys for term in new_terms)
    if is_rewording and (unknown or is_out_of_place):
        return "word"
    if is_out_of_place and not change.old and not _can_stand_anywhere(change.new, claim):
        return "word"
    is_a_swap = 0 < len(old_terms) <= _LONGEST_SWAP and 0 < len(new_terms) <= _LONGEST_SWAP
    if is_a_swap and any(_is_misplaced(term, old_terms, claim, evidence[0]) for term in new_terms):
        return "word"
    return None


def _can_stand_anywhere(inserted: list[_Word], claim: Claim) -> bool:
    """Whether words of the sentence that turn up in another place are a phrase that was moved, and not debris."""
    if any(claim.keys.count(term.key) > 1 for term in _terms_in(inserted)):
        return False
    is_at_an_end = inserted[0].start == 0 or inserted[-1].end >= len(claim.text.rstrip("."))
    opening = inserted[0].plain
    is_a_phrase = opening in _PREPOSITIONS | _SUBORDINATORS | _ARTICLES | _COORDINATORS | _PUNCTUATION
    has_function_words = len(_terms_in(inserted)) < len(inserted)
    return is_at_an_end or is_a_phrase or has_function_words or opening.endswith(("mente", "ly"))


def _drops_a_condition(change: _Change, claim: Claim) -> bool:
    dropped = [word.plain for word in change.old if word.plain not in _PUNCTUATION | {"solo", "only"}]
    if change.new or len(dropped) < _FEWEST_WORDS or dropped[0] not in _CONDITIONS - {"siempre", "mientras"}:
        return False
    condition = {term.key for term in _terms_in(change.old)}
    return condition.isdisjoint(claim.keys[:1]) and not condition.issubset(claim.keys)  # or it has only moved


def _is_misspelling(new: Term, old: Term) -> bool:
    first, second = without_accents(new.text.lower()), without_accents(old.text.lower())
    is_derived = first.startswith(old.key) or second.startswith(first[:-1])  # "magnetiza" and "magnetización"
    return new.kind == "word" and not is_derived and SequenceMatcher(None, first, second).ratio() >= _MISSPELLING_FROM


def _is_misplaced(term: Term, replaced: list[Term], claim: Claim, sentence: Candidate) -> bool:
    """Whether a word of the sentence has taken another's place, beside words that it did not go with."""
    is_copied = any(own.text.lower().removesuffix("s") == term.text.lower().removesuffix("s") for own in sentence.terms)
    if not is_copied or any(term.key == old.key for old in replaced):
        return False
    pairs = list(pairwise(sentence.terms))
    same_in_the_sentence = [own for own in sentence.terms if own.key == term.key]
    if any(_are_listed(own, old, sentence) for own in same_in_the_sentence for old in replaced):
        return False
    # Among other rewordings, a word that moves is no sign of an error.
    is_only_change = sentence.keys.issuperset(claim.keys)
    known = {frozenset([first.key, second.key]) for first, second in pairs}
    return is_only_change and any(
        term in (first, second) and first.clause == second.clause and frozenset([first.key, second.key]) not in known
        for first, second in pairwise(claim.terms)
    )


def _are_listed(one: Term, other: Term, sentence: Candidate) -> bool:
    """Whether they are neighbours in a list, so that their order does not matter: "A y B" is "B y A"."""
    first, second = sorted([one, other], key=lambda term: term.start)
    return bool(_BETWEEN_LISTED.fullmatch(sentence.text, first.start + len(first.text), second.start))
