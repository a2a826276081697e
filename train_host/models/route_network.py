"""The route GRU's layers and loss. The loss reads the outputs as `route_codec.decode` does on board."""

import keras
import numpy as np
import tensorflow as tf
from keras import layers

from onboard.models.record import ELLIPSE_COVERAGE, HORIZONS_S
from onboard.models.route_codec import CORRECTION_GAIN, CORRECTION_KNEE, USUAL_ELLIPSE
from onboard.models.route_layout import OWN_PATHS
from onboard.waters.recall import PASSAGES
from train_host.recipe import KerasModel, Tensor

HORIZONS = len(HORIZONS_S)
# A typical departure at each horizon, by which the horizons are made to count alike.
TYPICAL = (0.07 * (HORIZONS_S / 60) ** 0.45).astype(np.float32)
NEGLIGIBLE = 0.03  # of a typical departure
ELLIPSE_WEIGHT = 0.15
# Scores that stay small keep the int8 steps between them fine.
SCORE_PENALTY = 3e-4
SCORES = ("passage_scores", "own_scores", "leanings")
SHORE_WIDTH, NEIGHBOUR_WIDTH = 56, 24
ODDS_WEIGHT = 0.2
# Keeps a branch that is hardly ever taken near the others, and not anywhere at all.
UNTAKEN_WEIGHT = 0.01
# Ahead and to starboard. Branches that started alike would never part.
FIRST_CORRECTIONS = np.array([[0, 0], [0.5, 0], [-0.5, -0.8], [-0.5, 0.8]])


def build(
    input_shapes: dict[str, tuple[int, ...]],
    branches: int,
    width: int,
    passage_width: int,
    head_width: int,
    dropout: float,
) -> KerasModel:
    inputs = {name: keras.Input(shape, name=name) for name, shape in input_shapes.items()}
    heads = 1 + branches

    def dense(units: int, *parts: Tensor) -> Tensor:
        """A bounded activation, whose int8 range no rare input can stretch. Rows are added to every passage."""
        terms = [layers.Dense(units, use_bias=not index)(part) for index, part in enumerate(parts)]
        terms = [term if len(term.shape) == len(terms[0].shape) else layers.Reshape((1, units))(term) for term in terms]
        return layers.ReLU(max_value=6.0)(sum(terms[1:], terms[0]))

    def output(units: int, hidden: Tensor, start: Tensor = 0.0) -> Tensor:
        bias = keras.initializers.Constant(start)
        return layers.Dense(units, kernel_initializer=keras.initializers.RandomNormal(0, 0.01), bias_initializer=bias)(
            hidden
        )

    motion = layers.GRU(width, unroll=True)(inputs["window"])
    around = []
    if "shore" in inputs:
        neighbours = dense(NEIGHBOUR_WIDTH, dense(NEIGHBOUR_WIDTH, inputs["neighbours"]))
        around = [dense(SHORE_WIDTH, dense(SHORE_WIDTH, inputs["shore"])), layers.GlobalMaxPooling1D()(neighbours)]
    latest = layers.Flatten()(inputs["window"][:, -2:])
    ship = dense(head_width // 2, layers.Concatenate()([motion, inputs["ship"], latest, *around]))
    passages = dense(passage_width, dense(passage_width, inputs["passages"], ship))
    pooled = [layers.GlobalAveragePooling1D()(passages), layers.GlobalMaxPooling1D()(passages)]
    scene = dense(head_width, layers.Concatenate()([ship, *pooled, *around[:1]]))
    scene = layers.Dropout(dropout)(scene) if dropout else scene
    judged = dense(passage_width, passages, scene)
    head = dense(head_width, scene)
    outputs = {
        "passage_scores": output(2 * HORIZONS, judged, -2.0),
        "own_scores": output(heads * OWN_PATHS * HORIZONS, head),
        "correction": output(heads * 2 * HORIZONS, head, np.tile(FIRST_CORRECTIONS[:heads], HORIZONS).ravel().tolist()),
        "size": output(heads * HORIZONS, head),
        "shape": output(heads * 2 * HORIZONS, head),
    }
    if branches:
        outputs |= {"leanings": output(2 * branches, judged), "odds": output(branches, head)}
    return keras.Model(inputs, outputs)


def loss(
    fed: dict[str, Tensor],
    outputs: dict[str, Tensor],
    branches: int,
    relative_weight: float,
    regret_weight: float,
    branch_weight: float,
) -> Tensor:
    heads, known = 1 + branches, fed["known"][:, None]
    ahead, starboard = _misses(fed, outputs, heads)
    miss = tf.sqrt(ahead**2 + starboard**2 + 1e-8) / TYPICAL
    # Distance is what is scored, and at a fork it favours one route over their mean. Its logarithm makes a
    # steady ship's ten metres count beside a turning ship's thousand.
    log_miss = tf.math.log(miss + NEGLIGIBLE)
    placing = tf.reduce_mean((miss * fed["metres"][:, None, None] + relative_weight * log_miss) * known, axis=2)
    sizing = _ellipse_loss(tf.stop_gradient(ahead), tf.stop_gradient(starboard), outputs)
    sizing = ELLIPSE_WEIGHT * tf.reduce_mean(sizing * known, axis=2)
    # A steady ship has a good straight line, and doing worse than that costs a crew's trust.
    line_miss = tf.sqrt(fed["departure"][:, 0::2] ** 2 + fed["departure"][:, 1::2] ** 2) / TYPICAL
    regret = tf.reduce_mean(tf.nn.relu(log_miss[:, 0] - tf.math.log(line_miss + NEGLIGIBLE)) * fed["known"], axis=1)
    total = placing[:, 0] + sizing[:, 0] + regret_weight * fed["steady"] * regret
    if branches:
        # Only the branch that came nearest is drawn closer, so they part where ships do; its odds say how often.
        taken = tf.one_hot(tf.argmin(tf.reduce_sum(miss[:, 1:] * known, axis=2), axis=1), branches)
        surprise = -tf.nn.log_softmax(outputs["odds"]) * tf.reduce_mean(known, axis=2)
        each = (taken + UNTAKEN_WEIGHT) * placing[:, 1:] + taken * (sizing[:, 1:] + ODDS_WEIGHT * surprise)
        total += branch_weight * tf.reduce_sum(each, axis=1)
    scores = (tf.reshape(outputs[name], (tf.shape(total)[0], -1)) for name in SCORES if name in outputs)
    return total + SCORE_PENALTY * tf.add_n([tf.reduce_mean(each**2, axis=1) for each in scores])


def _misses(fed: dict[str, Tensor], outputs: dict[str, Tensor], heads: int) -> tuple[Tensor, Tensor]:
    """Each is (sample, head, horizon)."""
    own = tf.reshape(tf.exp(outputs["own_scores"]), (-1, heads, OWN_PATHS, HORIZONS))
    weights = tf.reshape(tf.exp(outputs["passage_scores"]) * fed["found"][..., None], (-1, 2 * PASSAGES, HORIZONS))
    leanings = tf.ones_like(weights[..., :1])
    if heads > 1:
        leanings = tf.concat([leanings, tf.reshape(tf.exp(outputs["leanings"]), (-1, 2 * PASSAGES, heads - 1))], axis=2)
    paths = [fed["paths"][..., axis::2] for axis in (0, 1)]
    recalled = tf.concat([weights * paths[0][:, OWN_PATHS:], weights * paths[1][:, OWN_PATHS:], weights], axis=2)
    *sums, total = tf.split(tf.matmul(leanings, recalled, transpose_a=True), 3, axis=2)
    total += tf.reduce_sum(own, axis=2)
    correction = tf.reshape(outputs["correction"], (-1, heads, 2 * HORIZONS))
    rest = CORRECTION_GAIN * correction * (tf.abs(correction) + CORRECTION_KNEE) - fed["departure"][:, None]
    ahead, starboard = (
        (sums[axis] + tf.reduce_sum(own * paths[axis][:, None, :OWN_PATHS], axis=2)) / total + rest[..., axis::2]
        for axis in (0, 1)
    )
    return ahead, starboard


def _ellipse_loss(ahead: Tensor, starboard: Tensor, outputs: dict[str, Tensor]) -> Tensor:
    """The shape makes misses as small as it can at a fixed area, and the size is their 90th percentile."""
    size, along, across = (
        tf.reshape(part, tf.shape(ahead))
        for part in (outputs["size"], outputs["shape"][:, 0::2], outputs["shape"][:, 1::2])
    )
    squared = tf.sqrt(1 + along**2 + across**2) * (ahead**2 + starboard**2)
    squared -= along * (ahead**2 - starboard**2) + across * 2 * ahead * starboard
    log_miss = 0.5 * tf.math.log(tf.maximum(squared, 0) / USUAL_ELLIPSE**2 + 1e-5)
    excess = tf.stop_gradient(log_miss) - size
    pinball = tf.maximum(ELLIPSE_COVERAGE * excess, (ELLIPSE_COVERAGE - 1) * excess)
    return 4 * pinball + log_miss - tf.stop_gradient(log_miss) + 0.01 * (along**2 + across**2)
