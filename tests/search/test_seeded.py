from datetime import date

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import mutated, random_chains, random_sequence

from foldline.core.protein import Chain
from foldline.library.scores import DUMMY, SCORES, encode_residues, padded
from foldline.library.seeds import index_seeds, seed_at
from foldline.library.store import PADDING, Visibility, write_library
from foldline.search.relatives import find_relatives
from foldline.search.seeded import BEFORE, DROP, WORD, WORD_SCORE, seeded_segments


def extension(ours, theirs):
    score = best = length = 0
    for taken, pair in enumerate(zip(ours, theirs, strict=False), 1):
        if DUMMY in pair or score <= best - DROP:
            break
        score += int(SCORES[pair])
        if score > best:
            best, length = score, taken
    return best, length


def by_brute_force(query, text, end):
    found, reached = set(), {}
    seeds = {place: seed_at(text, place) for place in range(0, end, 3)}
    for at in range(PADDING, len(query) - PADDING):
        own = seed_at(query, at)
        for place in (place for place, seed in seeds.items() if seed == own >= 0):
            word = SCORES[query[at - BEFORE :][:WORD], text[place - BEFORE :][:WORD]]
            if word.sum() >= WORD_SCORE and at >= reached.get(place - at, 0):
                right, after = extension(query[at:], text[place:])
                left, before = extension(query[:at][::-1], text[:place][::-1])
                if left + right >= 42:
                    reached[place - at] = at + after
                    found.add((left + right, place - before, at - before, at + after))
    return found


@settings(max_examples=25)
@given(st.integers(1, 120), st.integers(1, 110), st.floats(0.3, 1))
def test_segments_against_brute_force(length, count, seen):
    sequence = random_sequence(length, count)
    members = (mutated(sequence[i % length :], i % 7 / 10, i) for i in range(count))
    text = padded(np.concatenate([padded(encode_residues(m), PADDING // 2) for m in members]), 8)
    query, end = padded(encode_residues(sequence), PADDING), int(seen * (len(text) - PADDING)) + 1
    seeds = index_seeds(text, np.zeros(len(text), bool))
    found = seeded_segments(query, text, end, *seeds, SCORES, 42)
    assert set(map(tuple, found.tolist())) == by_brute_force(query, text, end)


LEADER = random_sequence(240, 1)


def family(tmp_path, copies):
    chains = [Chain("lead_A", LEADER, "H" * 240, "", date(2000, 1, 1))]
    chains += [
        Chain(f"c{i:03}_A", own, "E" * len(own), "", date(2001 + i, 1, 1))
        for i, own in enumerate(copies)
    ]
    return write_library(chains + random_chains(20), tmp_path / str(len(copies)), [])


def test_fifty_near_copies_add_almost_no_seeds(tmp_path):
    alone, dense = (family(tmp_path, [mutated(LEADER, 0.03, i) for i in range(n)]) for n in (0, 50))
    assert len(dense.seeds[1]) - len(alone.seeds[1]) < len(LEADER) / 3


@pytest.mark.parametrize("hidden", [None, "lead_A"])
def test_each_near_copy_is_its_own_best_template(tmp_path, hidden):
    copies = [mutated(LEADER[i : 240 - 2 * i], 0.06, i) for i in range(0, 60, 2)]
    library = family(tmp_path, copies)
    assert len(library.copies[1]) >= len(copies) - 1
    selection = [library.select(Visibility(not_entry=hidden))]
    for index, copy in enumerate(copies):
        found = find_relatives(copy, selection)
        assert (found[0].name, found[0].identity) == (f"c{index:03}_A", 1)
        assert hidden not in [relative.name for relative in found]


def test_a_later_copy_stays_hidden_behind_a_visible_leader(tmp_path):
    copies = [mutated(LEADER, 0.05, i) for i in range(4)]
    selection = family(tmp_path, copies).select(Visibility(date(2002, 6, 1)))
    names = {relative.name for relative in find_relatives(copies[3], [selection])}
    assert names == {"lead_A", "c000_A", "c001_A"}


def test_what_a_near_copy_has_of_its_own_is_still_found(tmp_path):
    added = random_sequence(36, 9)
    library = family(tmp_path, [LEADER + added])
    assert len(library.copies[1]) == 1
    assert [r.name for r in find_relatives(added, [library.select()])] == ["c000_A"]
