"""The heads and losses against the core's likelihood and against coral-pytorch."""

import numpy as np
import pytest

pytest.importorskip("torch")

import torch
from conftest import generated, generated_votes
from coral_pytorch import dataset as peer_dataset
from coral_pytorch import losses as peer
from numpy.testing import assert_allclose, assert_array_equal

from ordinalis import OrdinalLinear, Pairs
from ordinalis.torch import (
    CoralHead,
    CornHead,
    CumulativeHead,
    VoteLoss,
    coral_loss,
    corn_loss,
    corn_probabilities,
    cumulative_loss,
    cumulative_probabilities,
)

X, y = generated()
FEATURES, GRADES = torch.tensor(X, dtype=torch.float32), torch.tensor(y)
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available(), *["mps"] * torch.backends.mps.is_available()]


@pytest.fixture(params=[CumulativeHead, CoralHead, CornHead])
def head(request):
    torch.manual_seed(0)
    return request.param(3, 3)


def logits_of(model):
    return torch.tensor(model.predict_score(X)[:, None] - model.thresholds_)


def test_the_cumulative_loss_is_the_cores_with_weights_and_intervals():
    weights, wide = np.linspace(0.5, 2, 150), (np.arange(150) % 4 == 0) & (y < 2)
    model = OrdinalLinear().fit(X, [f"{low}..{high}" for low, high in zip(y, y + wide, strict=True)], weights)
    loss = cumulative_loss(logits_of(model), torch.tensor(np.c_[y, y + wide]), torch.tensor(weights), "sum")
    assert loss.item() == pytest.approx(-model.log_likelihood_, rel=1e-10)
    assert_allclose(cumulative_probabilities(logits_of(model)), model.predict_proba(X), rtol=1e-10)
    assert_array_equal(CumulativeHead(3, 3).grades(logits_of(model)), model.predict(X).astype(int))


def test_the_vote_loss_is_the_cores_with_ties_and_lapses():
    left, right, won, lost = generated_votes(y)
    ties = (y[left] == y[right]).astype(float)
    model = OrdinalLinear(sharpness=0.8, lapse=0.1).fit(X, y, pairs=Pairs(left, right, won, lost, ties))
    fitted = model.summary().to_dict()["votes"]
    loss = VoteLoss(0.8, 0.1, fitted["tie_rate"])
    loss.log_tie_margin.data.fill_(np.log(fitted["tie_margin"]))
    scores = model.predict_score(X)
    of_votes = loss(*map(torch.tensor, (scores[left], scores[right], won, lost, ties)), reduction="sum")
    total = of_votes + cumulative_loss(logits_of(model), GRADES, reduction="sum")
    assert total.item() == pytest.approx(-model.log_likelihood_, rel=1e-6)


def test_a_trained_cumulative_head_is_the_linear_model():
    head, model = CumulativeHead(3, 3).double(), OrdinalLinear().fit(X, y)
    optimiser = torch.optim.LBFGS(head.parameters(), max_iter=200, tolerance_change=1e-14)

    def step():
        optimiser.zero_grad()
        loss = head.loss(head(torch.tensor(X)), GRADES)
        loss.backward()
        return loss

    optimiser.step(step)
    assert_allclose(head(torch.tensor(X)).detach(), logits_of(model), atol=1e-3)


def test_coral_and_corn_agree_with_coral_pytorch():
    logits = torch.randn(150, 2, generator=torch.Generator().manual_seed(0))
    levels = peer_dataset.levels_from_labelbatch(GRADES, 3)
    assert coral_loss(logits, GRADES).item() == pytest.approx(peer.coral_loss(logits, levels).item())
    binary_losses = 150 + (y > 0).sum()
    ours = corn_loss(logits, GRADES, reduction="sum") / binary_losses
    assert ours.item() == pytest.approx(peer.corn_loss(logits, GRADES, 3).item())
    assert_array_equal(CornHead(3, 3).grades(logits), peer_dataset.corn_label_from_logits(logits))
    falling = logits.sort(descending=True).values
    assert_array_equal(CoralHead(3, 3).grades(falling), peer_dataset.proba_to_label(falling.sigmoid()))
    chosen = corn_probabilities(logits)[range(150), GRADES]
    assert_allclose(corn_loss(logits, GRADES, reduction="none"), -chosen.log(), atol=1e-5)


@pytest.mark.parametrize("device", DEVICES)
def test_every_head_learns_in_mixed_precision(head, device):
    head, features, grades = head.to(device), FEATURES.to(device), GRADES.to(device)
    optimiser = torch.optim.Adam(head.parameters(), lr=0.2)
    for _ in range(60):
        optimiser.zero_grad()
        with torch.autocast(device, torch.bfloat16):
            logits = head(features)
            loss = head.loss(logits, grades)
        loss.backward()
        optimiser.step()
    assert loss.dtype == head.probabilities(logits).dtype == torch.float32
    assert_allclose(head.probabilities(logits).detach().sum(1).cpu(), 1, atol=1e-5)
    assert (head.grades(logits) - grades).abs().float().mean() < 0.3


def test_nothing_is_made_on_another_device(head):
    # The meta device holds no data, so it also shows that no step waits for a value.
    logits = head.to("meta")(FEATURES.to("meta"))
    counts = torch.ones(150, device="meta")
    results = [head.loss(logits, GRADES.to("meta")), head.probabilities(logits), head.grades(logits)]
    results.append(VoteLoss(tie_rate=0.1).to("meta")(logits[:, 0], logits[:, 1], counts, counts, counts))
    assert {result.device.type for result in results} == {"meta"}


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
def test_far_tails_have_finite_losses_and_gradients(head, dtype):
    logits = torch.tensor([[801, 800], [-800, -801], [41, 40]] * 3, dtype=dtype, requires_grad=True)
    grades, counts = torch.arange(9) // 3, torch.ones(9)
    votes = [VoteLoss(lapse=lapse)(logits[:, 0], -logits[:, 1], counts, counts) for lapse in (0, None)]
    loss = head.loss(logits, grades) + sum(votes)
    loss.backward()
    assert loss.isfinite()
    assert logits.grad.isfinite().all()
    assert (head.probabilities(logits) >= 0).all()


def test_a_far_tail_is_exact():
    assert cumulative_loss(torch.tensor([[41.0, 40.0]]), torch.tensor([1])).item() == pytest.approx(40.458675)


def test_ungraded_items_are_skipped(head):
    logits = head(FEATURES)
    some = head.loss(logits, torch.where(torch.arange(150) < 30, GRADES, -1))
    assert some.item() == pytest.approx(head.loss(logits[:30], GRADES[:30]).item())
    assert head.loss(logits, torch.full((150,), -100)).item() == 0


@pytest.mark.parametrize(
    ("grades", "kind", "message"),
    [
        (GRADES + 1, RuntimeError, "positions from 0 to 2"),
        (GRADES.float(), TypeError, "integers"),
        (GRADES[:, None], ValueError, "shape"),
    ],
)
def test_bad_grades_get_their_cause(head, grades, kind, message):
    with pytest.raises(kind, match=message):
        head.loss(head(FEATURES), grades)


def test_gradients_by_item_can_be_batched(head):
    def loss(parameters, features, grade):
        return head.loss(torch.func.functional_call(head, parameters, features[None]), grade[None])

    by_item, parameters = torch.func.vmap(torch.func.grad(loss), (None, 0, 0)), dict(head.named_parameters())
    head.loss(head(FEATURES), GRADES).backward()
    for name, gradients in by_item(parameters, FEATURES, GRADES).items():
        assert_allclose(gradients.mean(0).detach(), parameters[name].grad, atol=1e-5)
    with pytest.raises(RuntimeError, match="positions from 0 to 2"):
        by_item(parameters, FEATURES, GRADES + 1)


def test_the_losses_compile_to_one_graph(head):
    logits = head(FEATURES).detach()
    assert torch.compile(head.loss, fullgraph=True, backend="eager")(logits, GRADES) == head.loss(logits, GRADES)


FAR_VOTES = torch.tensor([0.0, 500.0]), torch.zeros(2), torch.ones(2), torch.ones(2)
FAR_LOSS = (2 * np.log(2) + 500) / 4


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32, torch.float64])
@pytest.mark.parametrize("average", [None, torch.optim.swa_utils.get_ema_multi_avg_fn()], ids=["mean", "moving"])
def test_a_vote_loss_without_lapses_or_ties_can_be_averaged(dtype, average):
    loss = VoteLoss(lapse=0).to(dtype)
    averaged = torch.optim.swa_utils.AveragedModel(loss, multi_avg_fn=average)
    for _ in range(3):
        averaged.update_parameters(loss)
    assert averaged.module.lapse == averaged.module.tie_margin == 0
    assert averaged(*FAR_VOTES).item() == pytest.approx(FAR_LOSS)


def test_a_state_dict_with_infinite_parameters_loads():
    saved = {"log_sharpness": 0.0, "logit_lapse": -np.inf, "log_tie_margin": -np.inf}
    model = torch.nn.ModuleDict({"votes": VoteLoss()})
    model.load_state_dict({f"votes.{name}": torch.tensor(value) for name, value in saved.items()})
    loss = model["votes"](*FAR_VOTES)
    loss.backward()
    assert loss.item() == pytest.approx(FAR_LOSS)
    assert all(parameter.isfinite() for parameter in model.parameters())
    assert model["votes"].logit_lapse.grad == 0
