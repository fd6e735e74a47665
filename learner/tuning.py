"""The constants that are tuned to the default models. Other models may need other values.

They are the same for every concept, and were chosen on pool photos, never on test photos.
"""

SEMANTIC_SCALE = 112.0
"""Turns a cosine in SigLIP's space into log-odds, as in its training."""

# Objects. OWL-ViT's own log-odds are far too low.
REGION_WEIGHT, OBJECT_OFFSET = 1.5, 5.0
SEMANTIC_WEIGHT, SEMANTIC_SOFTNESS = 0.75, 0.5
COMPETITION_WEIGHT = 0.45
CATEGORY = 3.25
"""The generality from which a word names a category, as "animal" and "furniture" do, and "dog" does not."""

NO_SCENE = 9.0
"""A scene's name scores above this in a photo of that scene, and seldom in other photos."""

# Attributes. A spread is about the standard deviation of a view's scores, and is the unit of the rest.
REGION_SPREAD, SEMANTIC_SPREAD = 0.6, 1.5
ATTRIBUTE_BAR = 3.1
"""Even odds lie this far above the attribute's usual level."""
USUAL_LEVEL, LOWEST_LEVEL, HIGHEST_LEVEL = -0.7, -1.9, 0.8
"""The level of a typical adjective, and limits that keep "snowy" from vanishing in a collection of snow."""

# Priors that are not made from names.
TYPICAL_REGION, TYPICAL_SEMANTIC, TYPICAL_SCENE = -0.9, 1.5, NO_SCENE + 4
"""What a clear instance scores by its name. The semantic score of a box is over the best broad word's."""
LONGEST_REGION, LONGEST_SEMANTIC = 1.0, 0.5
"""Limits on a direction's length. They hold when the background is too like the seeds to scale by."""
MEANINGFUL_NAME = 2.0
"""The log-odds that a meaningful name reaches in its best photos. Made-up names reach about 1."""
COHERENT_RESULTS = 0.2
"""The least mean whitened cosine between the windows of search results. Random photos reach about half of it."""

# Candidates.
SAME_PHRASE = 0.9
"""Above this cosine, the region encoder does not tell a phrase from its last words."""
SCREENING_BAR = -1.8
"""The region encoder's log-odds for a box that may show a candidate."""
VAGUE_NAME = 0.48
"""Above this cosine with the centre of the broad words, a name such as "action" fits nearly anything."""

NEAR_DUPLICATE = 0.95
"""The cosine of scene vectors above which two photos count as one."""
SAME_SUBJECT = 0.65
"""Under this cosine of scene vectors, two photos have nothing to do with each other."""
SEMANTIC_COSINE_GAIN = 3.0
"""The scene encoder's cosines between names spread about a third as widely as the region encoder's."""
