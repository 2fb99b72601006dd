"""Times RLlib's inference module on one observation at a time, for acting.py."""

import json
import sys
import time

import torch
from rllib_peer import build_learner


def main() -> None:
    torch.set_num_threads(1)
    module = build_learner("4", "discrete:2", model_size="XS").module["default_policy"]
    state = {name: value.detach()[None] for name, value in module.get_initial_state().items()}
    seconds = []
    for step in range(int(sys.argv[1])):
        first = torch.tensor([float(step == 0)])
        batch = {"obs": torch.rand(1, 1, 4) * 2 - 1, "state_in": state, "is_first": first}
        start = time.perf_counter()
        state = module.forward_inference(batch)["state_out"]
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"seconds": seconds}))


if __name__ == "__main__":
    main()
