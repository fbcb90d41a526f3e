"""The ways in which one person looks in their photos: as a child and grown up, say."""

import numpy as np

from fewface.arrays import Floats, Ints
from fewface.recognize.crowding import crowding_in

# Two photos are of one appearance if their cosine is this far on from their crowding towards 1.
ALIKE = 0.25
MOST_APPEARANCES = 12


def find_appearances(faces: Floats, people: Ints, cohort: Floats) -> tuple[Ints, Ints]:
    """Each photo's appearance, or -1 if its person has only one; and each appearance's person."""
    labels, owners = np.full(len(faces), -1), list[int]()
    starts = np.nonzero(np.diff(people, prepend=-1))[0]
    for own in np.split(np.arange(len(faces)), starts[1:]):
        if len(own) > 1 and (found := _split(faces[own], cohort)).any():
            labels[own] = len(owners) + found
            owners += [people[own[0]]] * (found.max() + 1)
    return labels, np.array(owners, int)


def _split(faces: Floats, cohort: Floats) -> Ints:
    """The most typical photo leads the first group, and the least alike so far each new one."""
    crowding = crowding_in(faces @ cohort.T)

    def likeness(leader: int) -> Floats:
        floor = (crowding + crowding[leader]) / 2
        return (faces @ faces[leader] - floor) / (1 - floor)

    to_leaders = [likeness(int((faces @ faces.mean(0)).argmax()))]
    while len(to_leaders) < MOST_APPEARANCES and (best := np.max(to_leaders, 0)).min() < ALIKE:
        to_leaders.append(likeness(int(best.argmin())))
    return np.argmax(to_leaders, 0)
