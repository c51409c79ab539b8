"""The contaminant paper's CNN in Keras, as a peer for other benchmarks."""

import keras
from keras import layers, ops


class Mask(layers.Layer):
    """In training, zero one cell's width along `axis`, at a place drawn for each sample."""

    def __init__(self, axis):
        super().__init__()
        self.axis = axis
        self.seeds = keras.random.SeedGenerator()

    def call(self, x, training=False):
        if not training:
            return x
        size = x.shape[self.axis]
        places = keras.random.randint((ops.shape(x)[0],), 0, size, seed=self.seeds)
        shape = [size if axis == self.axis else 1 for axis in (1, 2, 3)]
        return x * ops.reshape(1 - ops.one_hot(places, size), (-1, *shape))


def build(shape=(33, 14, 3), classes=4):
    """Return the compiled network for spectrograms of (frequencies, frames, channels)."""
    stack = [keras.Input(shape), layers.BatchNormalization(), Mask(axis=1), Mask(axis=2)]
    for filters in (32, 64, 128):
        stack += [
            layers.Conv2D(filters, 3, padding="same", activation="relu"),
            layers.MaxPooling2D(2),
            layers.Dropout(0.25),
        ]
    stack += [
        layers.Flatten(),
        layers.Dense(128, activation="relu"),
        layers.Dropout(0.5),
        layers.Dense(classes, activation="softmax"),
    ]
    network = keras.Sequential(stack)
    network.compile(
        keras.optimizers.Adam(1e-3), loss="sparse_categorical_crossentropy", metrics=["accuracy"]
    )
    return network
