"""Keys of an environment's info that mean something to Reverie."""

INFO_MASK = "info/action_mask"  # As a part of the observation.
# Of the action that was really executed. The second is HIL-SERL's name.
EXECUTED = ("executed_action", "intervene_action")
