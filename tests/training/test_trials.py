import numpy as np

from rosenblatt.training.network.trials import useful_epochs


def test_trials_that_never_got_worse_set_no_limit():
    assert useful_epochs([[0.6, 0.5], [0.6, 0.5, 0.4]]) == np.inf


def test_a_loss_that_overflowed_is_never_the_lowest():
    assert useful_epochs([[0.6, 0.5, np.nan, np.inf]]) == 2
