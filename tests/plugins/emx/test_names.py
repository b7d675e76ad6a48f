import pytest
from onnx import helper

from hwprof import ModelError
from hwprof_emx.names import anonymise, owner
from support.onnx_models import chain, model_of, value


def test_none_of_the_users_text_is_left():
    body = helper.make_graph(
        [helper.make_node("Neg", ["evil x"], ["evil b"], "evil inner")],
        "evil body",
        [],
        [value("evil b", ["evil n"])],
    )
    node = helper.make_node(
        "If", ["evil c"], ["evil y"], "evil if", "evil doc", then_branch=body, else_branch=body
    )
    model = model_of([node], [value("evil x", [2])], ["evil y"], {"evil c": True}, [value("evil stale", [1])])
    model.doc_string = model.producer_name = model.domain = model.graph.name = "evil"
    helper.set_model_props(model, {"evil": "evil"})
    anonymise(model)
    assert b"evil" not in model.SerializeToString()


def test_messages_come_back_in_the_users_names():
    model = chain(["first", "n0_op"])
    names = anonymise(model)
    node = model.graph.node[1]
    explained = names.explain(f"{node.name} dislikes\n{node.input[0]}")
    assert explained == "node 'n0_op' (number 1, Neg): n0_op dislikes t1"


def test_a_call_belongs_to_the_latest_node_that_it_mentions():
    assert owner("node40_where(in_t0, tmp2_n3_t5, tmp31_n12_t9);") == 12
    assert owner("nothing of ours") is None


@pytest.mark.parametrize("attributes", [{"mode": "*/ int x; /*"}, {"mode": ["*\\\n/"]}, {"*/": 1}])
def test_an_attribute_cannot_end_a_comment(attributes):
    with pytest.raises(ModelError, match=r"node 'a' .* not safe in C"):
        anonymise(model_of([helper.make_node("Neg", ["x"], ["y"], "a", **attributes)], [1]))


def test_a_dangling_input_is_named():
    with pytest.raises(ModelError, match=r"node \(number 0, Neg\) needs the tensor 'ghost'"):
        anonymise(model_of([helper.make_node("Neg", ["ghost"], ["y"])], [1]))
