"""Keys of an environment's info that mean something to Reverie."""

INFO_MASK = "info/action_mask"  # The mask's key when it is added to the observation.
# Keys for the action that was really executed. The second is HIL-SERL's name.
EXECUTED = ("executed_action", "intervene_action")
