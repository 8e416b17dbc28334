"""The entry for `MultilayerPerceptron`."""

from rosenblatt.models.base.settings import (
    BOOLEAN,
    COUNT,
    NON_NEGATIVE,
    NONE,
    POSITIVE,
    Requirement,
    is_number,
    one_of,
)
from rosenblatt.models.entries import Entry, Parameter, shared

_SIZES = COUNT | Requirement(
    "a tuple of them, one for each hidden layer",
    lambda value: isinstance(value, tuple | list) and all(map(COUNT.holds, value)),
)
_BELOW_ONE = Requirement("a number from 0 to below 1", lambda value: is_number(value) and 0 <= value < 1)
_SHARE = Requirement("a number between 0 and 1", lambda value: is_number(value) and 0 < value < 1)
_ACTIVATION = one_of("sigmoid", "tanh", "relu", "identity")

NETWORK = {
    **shared("max_iter", "shuffle", "standardize", "average", "n_iter_no_change", "random_state", "verbose"),
    "hidden_layer_sizes": Parameter(_SIZES, "Units in each layer, or none.", "N,N", is_tuple=True),
    "activation": Parameter(_ACTIVATION, "relu, tanh, sigmoid or identity.", "NAME"),
    "solver": Parameter(one_of("sgd", "momentum", "adam", "lbfgs"), "adam, sgd, momentum or lbfgs.", "NAME"),
    "learning_rate": Parameter(NONE | POSITIVE, "The solver's step.", "X"),
    "alpha": Parameter(NONE | NON_NEGATIVE, "The L2 penalty.", "X"),
    "batch_size": Parameter(COUNT, "The rows in a step.", "N"),
    "tol": Parameter(_BELOW_ONE, "The share by which the loss must fall.", "X"),
    "early_stopping": Parameter(NONE | BOOLEAN, "Stop by validation rows. Default: cross-validate."),
    "validation_fraction": Parameter(_SHARE, "The share of validation rows.", "SHARE"),
}
ENTRY = Entry(
    "multilayer",
    "MultilayerPerceptron",
    "A neural network with hidden layers",
    {
        **NETWORK,
        **shared("class_weight"),
        "loss": Parameter(one_of("cross_entropy", "squared"), "cross_entropy or squared.", "NAME"),
    },
    regressor="MultilayerRegressor",
)
