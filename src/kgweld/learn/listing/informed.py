"""Name: (home under `models`, description)."""

LISTED: dict[str, tuple[str, str]] = {
    "literale": ("informed.literale.LiteralE", "ComplEx over vectors joined with the entities' numbers"),
    "dkrl": ("informed.dkrl.DKRL", "TransE with encoded descriptions; ranks entities that have no fact"),
    "joint-text": ("informed.joint_text.JointText", "Entities and words in one space, aligned by texts"),
    "transc": ("informed.transc.TransC", "Classes are spheres, which hold their instances and subclasses"),
    "typed": ("informed.typed.Typed", "TransE with a projection for each class"),
    "rule-guided": ("informed.rule_guided.RuleGuided", "ComplEx with mined rules as soft constraints"),
}
