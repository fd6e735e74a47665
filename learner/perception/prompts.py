"""The words round a name that the text encoders read. A name's direction is the mean over its prompts."""

from neil.learner.store.views import REGION, SEMANTIC
from neil.ontology import Kind

BROAD_WORDS = (
    *("object", "thing", "person", "animal", "bird", "insect", "fish", "vehicle", "food", "fruit", "vegetable"),
    *("drink", "furniture", "plant", "tool", "toy", "container", "device", "appliance", "clothing", "footwear"),
    *("accessory", "bag", "building", "structure", "sign", "body part", "part", "sports equipment", "ball"),
    *("utensil", "tableware", "light", "decoration", "machine", "instrument", "book", "seat", "fixture", "picture"),
)
"""Between them they describe nearly anything. They stand for whatever the vocabulary leaves out."""

PLAIN_ADJECTIVES = (
    "big",
    "small",
    "light",
    "dark",
    "plain",
    "colorful",
    "old",
    "new",
    "smooth",
    "rough",
    "tall",
    "flat",
)
"""Their mean is the neutral attribute, against which real ones are measured."""

_REGION_PROMPTS = {
    # Most are the prompts that CLIP's authors found best, which OWL-ViT's authors use too.
    Kind.OBJECT: (
        *("a photo of a {}", "{}", "a photo of the {}.", "there is a {} in the scene", "itap of a {}."),
        *("a bad photo of the {}.", "a origami {}.", "a photo of the large {}.", "a photo of the small {}."),
        *("a {} in a video game.", "art of the {}."),
    ),
    Kind.SCENE: ("a photo of a {}",),
    Kind.ATTRIBUTE: ("a photo of a {} object", "something {}", "a {} thing"),
}

# Few, because each costs this encoder forty times as much.
_SEMANTIC_PROMPTS = {
    Kind.OBJECT: ("a photo of a {}.",),
    Kind.SCENE: ("a photo of a {}.", "{}", "this is a photo of {}."),
    Kind.ATTRIBUTE: ("a photo of something {}.", "{}", "a {} object", "a {} place"),
}

PROMPTS = {REGION: _REGION_PROMPTS, SEMANTIC: _SEMANTIC_PROMPTS}
