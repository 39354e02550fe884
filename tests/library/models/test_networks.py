import copy
import warnings

import numpy as np
import pandas as pd
import pytest
import torch

import ils
from ils._models import adapt

TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)).round(2), columns=list("abc"))
EXAMPLE = (torch.zeros(4, 3),)


class Network(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear, self.dropout = torch.nn.Linear(3, 2), torch.nn.Dropout()
        self.linear.weight.data = torch.tensor([[-1.0, 0.3, 0.0], [1.0, -0.3, 0.0]])
        self.linear.bias.data = torch.tensor([0.001, 0.0])

    def forward(self, x):
        return self.linear(self.dropout(x))


class WithPredict(Network):
    def predict(self, x):
        return self(x).argmax(dim=1)


class WithArrays(Network):
    def predict_proba(self, x):
        return self(torch.from_numpy(x)).softmax(dim=1).numpy()

    def predict(self, frame):
        return self.predict_proba(frame.to_numpy("float32", copy=True)).argmax(axis=1)


class WithAnotherPredict(Network):
    def predict(self, loader, device):
        raise AssertionError


class WithoutParameters(torch.nn.Module):
    def forward(self, x):
        return x @ torch.tensor([2.0, -0.6, 0.0], dtype=torch.float64) - 0.001


def exported(**options):
    return torch.export.export(Network().eval(), EXAMPLE, **options)


def scripted(make):
    with warnings.catch_warnings(action="ignore"):  # torch has made TorchScript private, but it still runs
        return make()


NETWORKS = {
    "predict": WithPredict,
    "arrays": WithArrays,
    "another predict": WithAnotherPredict,
    "no parameters": WithoutParameters,
    "double": lambda: Network().double(),
    "method": lambda: Network().forward,
    "exported": lambda: exported(dynamic_shapes={"x": {0: torch.export.Dim.DYNAMIC}}).module(),
    "bounded batch": lambda: exported(
        dynamic_shapes={"x": {0: torch.export.Dim("n", min=3, max=50)}}
    ).module(),
    "fixed batch": lambda: torch.export.export(Network().eval(), (torch.zeros(64, 3),)),
    "script": lambda: scripted(lambda: torch.jit._script.script(Network())),
    "frozen": lambda: scripted(lambda: torch.jit._freeze.freeze(torch.jit._script.script(Network().eval()))),
    "compiled": lambda: torch.compile(Network(), backend="eager"),
}


def classes(rows):
    return Network().eval()(torch.tensor(rows.to_numpy(), dtype=torch.float32)).argmax(dim=1)


@pytest.mark.parametrize("name", NETWORKS)
def test_a_module_is_explained_whatever_its_methods_and_its_export(name):
    rows = TABLE.head(10)
    answers = ils.Explainer(NETWORKS[name]()).fit(TABLE).explain(rows)
    assert answers.found.all()
    assert (classes(answers.counterfactuals) != classes(rows)).all()


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64], ids=str)
def test_it_gets_its_own_dtype_and_keeps_its_mode(dtype):
    network = torch.nn.Sequential(Network(), torch.nn.Softmax(dim=1)).to(dtype)
    probabilities = adapt(network, TABLE).predict_proba(TABLE)
    assert all(module.training for module in network.modules())
    expected = copy.deepcopy(network).eval()(torch.tensor(TABLE.to_numpy(), dtype=dtype))
    np.testing.assert_allclose(probabilities, expected.detach().double(), rtol=1e-12)


def test_an_embedding_gets_integers():
    network = torch.nn.Sequential(torch.nn.Embedding(5, 2), torch.nn.Flatten())
    expected = network(torch.arange(5)[:, None]).argmax(dim=1)
    table = pd.DataFrame({"code": range(5)})
    np.testing.assert_array_equal(adapt(network, table).predict(table), expected)


def test_its_own_predict_decides():
    class Cautious(Network):
        def predict(self, x):
            return (self(x).softmax(dim=1)[:, 1] > 0.8).long()

    network = Cautious().eval()
    answers = ils.Explainer(network).fit(TABLE).explain(TABLE.head(20), 1)
    assert network.predict(torch.tensor(answers.counterfactuals.to_numpy()).float()).sum() == 20


def test_it_is_a_regressor_only_if_the_task_says_so():
    assert not adapt(WithoutParameters(), TABLE).is_regressor
    values = adapt(WithoutParameters(), TABLE, task="regression").predict(TABLE)
    np.testing.assert_allclose(values, 2 * TABLE.a - 0.6 * TABLE.b - 0.001)


def test_a_function_gets_tensors_if_fit_did():
    X, network = torch.tensor(TABLE.to_numpy()).float(), Network().eval()
    explainer = ils.Explainer(lambda x: network(x).softmax(dim=1)).fit(X)
    np.testing.assert_array_equal(explainer.predict(X), classes(TABLE))


def test_an_export_in_training_mode_is_refused():
    program = torch.export.export(Network(), EXAMPLE)
    with pytest.raises(ValueError, match=r"Call eval\(\)"):
        adapt(program, TABLE)


def test_the_modules_own_error_is_shown():
    with pytest.raises(RuntimeError, match="shapes cannot be multiplied"):
        adapt(Network(), TABLE[["a", "b"]])
