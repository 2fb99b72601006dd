import gymnasium
import numpy as np
from gymnasium import spaces


class Medley(gymnasium.Env):
    """Pays 1 for a step only if every part of the action answers its part of the observation."""

    STEPS = 20

    def __init__(self):
        self.observation_space = spaces.Dict(
            screen=spaces.Box(0, 255, (2, 16, 20), np.uint8),  # Channels first.
            dials=spaces.Tuple([spaces.Discrete(3, start=5), spaces.Box(-1, 1, (1,))]),
            action_mask=spaces.MultiBinary(12),
        )
        self.action_space = spaces.Dict(
            gears=spaces.MultiDiscrete([3, 3], start=[1, 0]),
            lights=spaces.MultiBinary(2),
            push=spaces.Box(10, 30, (1,)),
            steer=spaces.Discrete(2, start=-1),
        )

    def observe(self):
        self.side, self.dial, self.legal = map(int, self.np_random.integers([2, 3, 3]))
        self.level = self.np_random.uniform(-1, 1, 1).astype(np.float32)
        screen = np.zeros((2, 16, 20), np.uint8)
        screen[self.side, :8] = 255
        mask = np.ones(12, np.int8)
        mask[3:6] = np.arange(3) == self.legal
        return {"screen": screen, "dials": (5 + self.dial, self.level), "action_mask": mask}

    def best_action(self):
        return {
            "gears": np.array([1 + self.dial, self.legal]),
            "lights": np.array([self.side, self.dial == 0], np.int8),
            "push": 20 + 8 * self.level,
            "steer": self.side - 1,
        }

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.observe(), {}

    def step(self, action):
        self.steps += 1
        best = self.best_action()
        right = all(np.allclose(action[key], best[key], atol=2 * (key == "push")) for key in best)
        return self.observe(), float(right), False, self.steps == self.STEPS, {}


class Cue(gymnasium.Env):
    """Shows a cue at the first step only, which the last action must match."""

    observation_space, action_space = spaces.Box(-1, 1, (2,)), spaces.Box(-1, 1, (1,))

    def __init__(self, delay=20):
        self.delay = delay

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.cue = 0, self.np_random.choice([-1.0, 1.0])
        return np.float32([self.cue, 0]), {}

    def step(self, action):
        self.steps += 1
        ends = self.steps > self.delay
        seen = np.float32([0, self.steps == self.delay])
        return seen, float(ends and action[0] * self.cue > 0.25), ends, False, {}


class Obstacle(gymnasium.Env):
    """Moves ahead by itself, and must be 0.5 to one side when it passes. It sees only the time."""

    observation_space, action_space = spaces.Box(0, 1, (1,)), spaces.Box(-1, 1, (1,))
    STEPS = 8

    def reset(self, *, seed=None, options=None):
        self.steps, self.side = 0, 0.0
        return np.float32([0]), {}

    def step(self, action):
        self.steps += 1
        self.side += float(action[0]) / self.STEPS
        ends = self.steps == self.STEPS
        passed = float(ends and abs(self.side) > 0.5)
        return np.float32([self.steps / self.STEPS]), passed, ends, False, {"left": self.side < 0}


class Shaky(gymnasium.Env):
    """Pays for small actions, or with `restless` for large ones. If it `reports` success, that
    takes a large one."""

    observation_space = action_space = spaces.Box(-1, 1, (1,))

    def __init__(self, restless=False, reports=False):
        self.sign, self.reports = 1 if restless else -1, reports

    def reset(self, *, seed=None, options=None):
        return np.float32([0.5]), {}

    def step(self, action):
        size = abs(float(action[0]))
        info = {"success": size > 0.3} if self.reports else {}
        return np.float32([0.5]), self.sign * size, True, False, info
