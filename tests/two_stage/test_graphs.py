"""Neighbourhoods, nodes and bunches."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastpose import Estimator, TwoStageClassifier
from fastpose.classifiers.labels import encode_labels
from fastpose.classifiers.two_stage.neighbours import neighbour_table
from fastpose.classifiers.two_stage.nodes import training_nodes
from fastpose.classifiers.two_stage.sampling import take_turns
from tests.two_stage.heads import PEOPLE, POSES, SHAPE, heads

CROPS, NODES = heads()


def neighbours(classes, centre, side, prototypes=None):
    row = neighbour_table(np.array(classes), side, prototypes)[classes.index(centre)]
    assert classes[row[0]] == centre
    return {classes[index] for index in row if index >= 0}


def test_neighbours_are_steps_on_an_uneven_grid_with_holes():
    poses = [(pan, tilt) for pan in (-90, -15, 0, 15) for tilt in (0, 15, 60)] + [(0, 90)]
    poses.remove((-15, 15))
    assert neighbours(poses, (0, 90), 3) == {(0, 90), (-15, 60), (0, 60), (15, 60)}
    assert neighbours(poses, (-90, 0), 3) == {(-90, 0), (-90, 15), (-15, 0)}
    assert neighbours(poses, (0, 15), 1) == {(0, 15)}
    assert neighbours(poses, (0, 15), 5) == set(poses)
    assert neighbours([-60, -10, 0, 45], 0, 3) == {-10, 0, 45}
    assert neighbours([0, 15, 30, 45], 30, 3) == {15, 30, 45}


@pytest.mark.parametrize("classes", [list("abcdefghijkl"), list(range(12))])
def test_names_and_class_numbers_have_their_lookalikes_as_neighbours(classes):
    prototypes = np.float32([[0, 50, 60, 70, 1, 2, 3, 4, 5, 6, 7, 8]])
    assert neighbours(classes, classes[0], 3, prototypes) == {classes[0], *classes[4:]}


@given(st.lists(st.integers(0, 4), min_size=1, max_size=30))
def test_turns_go_round_every_kind(kinds):
    order = take_turns(np.array(kinds), np.random.default_rng(0))
    assert sorted(order) == list(range(len(kinds)))
    turns = [list(np.take(kinds, order[:at])).count(kinds[row]) for at, row in enumerate(order)]
    assert turns == sorted(turns)


def test_a_mirror_image_swaps_left_and_right_nodes():
    mirrored = training_nodes(NODES, CROPS, encode_labels(POSES, mirror=True), SHAPE)[len(POSES) :]
    np.testing.assert_allclose(mirrored, NODES[:, [1, 0, 2, 3]] * (-1, 1) + (54, 0))


def test_the_pan_hides_the_far_side_unless_nans_say_what_is_hidden():
    labels = encode_labels([-90.0, 0, 90])
    nodes = np.tile([(4.0, 30), (27, 30), (50, 30), (27, 99)], (3, 1, 1))
    hidden = np.isnan(training_nodes(nodes, CROPS[:3], labels, SHAPE)[..., 0])
    assert hidden.tolist() == [[0, 0, 1, 1], [0, 0, 0, 1], [1, 0, 0, 1]]
    nodes[1, 1, 1] = np.nan
    hidden = np.isnan(training_nodes(nodes, CROPS[:3], labels, SHAPE)[..., 0])
    assert hidden.tolist() == [[0, 0, 0, 1], [0, 1, 0, 1], [0, 0, 0, 1]]


def test_nodes_given_as_fractions_of_the_crop_are_refused():
    with pytest.raises(ValueError, match="fractions of the crop"):
        TwoStageClassifier().fit(CROPS, POSES, NODES / SHAPE[::-1])


def test_the_seed_may_be_none_as_in_scikit_learn():
    model = TwoStageClassifier(random_state=None, components=32).fit(CROPS, POSES, NODES)
    assert model.score(CROPS, POSES) > 0.8


def test_the_graph_follows_a_shifted_face_in_the_crops_own_pixels():
    large, nodes = heads(shape=(134, 110))
    nodes[POSES[:, 0] == 40, 0] = np.nan
    model = TwoStageClassifier(blend=False).fit(large, POSES, nodes)
    crops, truth = heads(POSES[:15], seed=1, shape=(201, 165))
    graphs = model.match_graphs(np.roll(crops, (-6, 9), axis=(1, 2)))
    errors = np.array([graph.nodes for graph in graphs]) - (truth + np.array([9, -6]))
    assert np.nanmean(np.abs(errors)) < 3.5  # a lattice step is 6 of these pixels
    for graph in graphs:
        assert np.isnan(graph.nodes[0, 0]) == (graph.label[0] == 40)
        assert len(graph.edges) and np.isfinite(graph.nodes[graph.edges]).all()
    assert model.match_graphs([]) == []


def test_each_geometry_makes_a_bunch_graph_but_a_grid_has_only_one():
    def counts(nodes, **settings):
        model = TwoStageClassifier(folds=0, **settings).fit(CROPS, POSES, nodes)
        return model._stages.refinement.counts.max(axis=0).tolist()

    scattered = NODES + np.random.default_rng(0).normal(0, 3, NODES.shape)
    assert counts(scattered) == [6, 6]
    assert counts(scattered, max_bunch=4) == [4, 4]
    assert counts(None) == [6, 1]


def test_crops_without_any_node_only_miss_the_bunches():
    nodes = np.where(PEOPLE[:, None, None] == 0, NODES, np.nan)
    model = TwoStageClassifier().fit(CROPS, POSES, nodes, PEOPLE)
    assert (model._stages.refinement.counts == 1).all()
    assert model.score(heads(seed=1)[0], POSES) > 0.9


def test_the_bundled_estimator_can_supply_the_nodes(astronaut):
    crops = [astronaut[50 + shift : 190 + shift, 165:280] for shift in (0, 3, -3)]
    model = TwoStageClassifier(graph="face").fit(crops, ["front"] * 3)
    (graph,) = model.match_graphs(crops[:1])
    assert np.nanmean(np.abs(graph.nodes - Estimator().estimate_crops(crops[:1]).nodes[0])) < 3


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        (NODES[1:], r"nodes must have shape \(90, M, 2\)"),
        (NODES[:, :0], "nodes must have shape"),
        (np.zeros((90, 257, 2)), "1 to 256 nodes"),
        ([[(1, 2)], [(1, 2), (3, 4)]], "one array of numbers"),
        (NODES * np.inf, "infinite"),
        (NODES + 300, "no node inside its crops"),
    ],
)
def test_bad_nodes_are_named(nodes, cause):
    with pytest.raises(ValueError, match=cause):
        TwoStageClassifier().fit(CROPS, POSES, nodes)
