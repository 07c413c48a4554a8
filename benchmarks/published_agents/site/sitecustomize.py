"""Loaded into the agent's process through PYTHONPATH: fakes its network, and notes what the agent is given.

The agent's files, its planner and its controller run as published. There is no GPU, so `cuda` means the CPU.
"""

import builtins
import json
import os
import sys
from types import ModuleType, SimpleNamespace

SPEED_MPS, STEPS_NOTED = 5.0, 6
_build_class = builtins.__build_class__


def build_class(*arguments, **options):
    made = _build_class(*arguments, **options)
    if any(base.__name__ == "AutonomousAgent" for base in made.__bases__) and "sensors" in vars(made):
        note_steps(made)
    elif made.__module__ == "TCP.model" and made.__name__ == "TCP":
        sys.modules["TCP.model"].resnet34 = lambda pretrained: None
        made.forward = tcp_output
    return made


def note_steps(agent_class):
    run_step, times = agent_class.run_step, []

    def noted(agent, data, time, *others, **options):
        times.append(time)
        if len(times) == STEPS_NOTED:
            print("\nGIVEN", json.dumps(given(agent, data, times)), flush=True)
            if os.environ.get("STOP_ONCE_NOTED"):
                os._exit(0)
        return run_step(agent, data, time, *others, **options)

    agent_class.run_step = noted


def given(agent, data, times):
    def plan(points):
        return [
            [round(pose.location.x, 2), round(pose.location.y, 2), option.value] for pose, option in points
        ]

    def sensor(name, actor):
        payload = data[name][1] if name in data else None
        shape = getattr(payload, "shape", ())
        return {
            "type": getattr(actor, "type_id", "computed"),
            "shape": shape[1:] if len(shape) == 2 else shape,  # a lidar's points vary in number
            **{
                key: float(text)
                for key, text in getattr(actor, "attributes", {}).items()
                if key != "role_name"
            },
        }

    return {
        "step_s": round(times[-1] - times[-2], 6),
        "plans": {name: plan(value) for name, value in vars(agent).items() if "plan_world_coord" in name},
        "gps_plan": [[round(fix["lat"], 8), round(fix["lon"], 8)] for fix, _ in agent._global_plan],
        "sensors": {
            name: sensor(name, actor) for name, actor in agent.sensor_interface._sensors_objects.items()
        },
    }


def towards(target, count, spacing_m):
    """Points on the straight line to the target."""
    import torch

    direction = torch.as_tensor(target, dtype=torch.float32).reshape(2)
    return torch.arange(1, count + 1)[:, None] * spacing_m * direction / direction.norm()


def tcp_output(_, image, state, target):
    import torch

    even = torch.full((1, 2), 2.0)  # a beta distribution whose mode is no throttle and no steering
    return {"pred_wp": towards(target, 4, SPEED_MPS / 2)[None], "mu_branches": even, "sigma_branches": even}


def fake_network(output):
    import torch

    class Network(torch.nn.Linear):
        module = property(lambda self: self)

        def forward(self, *inputs, **named):
            return output(*inputs, **named)

        def load_state_dict(self, *_, **__):
            pass

    return Network(1, 1)


def interfuser_output(inputs):
    import torch

    no = torch.tensor([[-5.0, 5.0]])  # to a junction, a red light and a stop sign
    waypoints = towards(inputs["target_point"], 10, SPEED_MPS / 2)[None]
    return torch.zeros(1, 400, 7), waypoints, no, no, no, torch.zeros(1, 400, 8)


def sparsedrive_output(tp_near, **_):
    import torch

    return [
        {"img_bbox": {"lon_reg_final": torch.tensor([SPEED_MPS]), "lat_reg_final": towards(tp_near, 10, 1.0)}}
    ]


class SparseDriveConfig(dict):
    __getattr__ = dict.get

    @classmethod
    def fromfile(cls, _):
        return cls(test_pipeline=[], data_aug_conf={"final_dim": (256, 704), "bot_pct_lim": (0.0, 0.0)})


def nothing(*_, **__):
    pass


NETWORK_LIBRARIES = {
    "timm.models": {"create_model": lambda _: fake_network(interfuser_output)},
    "mmcv": {"Config": SparseDriveConfig},
    "mmcv.runner": {"load_checkpoint": nothing},
    "mmcv.parallel": {"MMDataParallel": lambda model, device_ids: model, "MMDistributedDataParallel": None},
    "mmcv.parallel.collate": {"collate": lambda batch, samples_per_gpu: batch[0]},
    "mmdet.models": {"build_detector": lambda *_, **__: fake_network(sparsedrive_output)},
    "mmdet.datasets.pipelines": {"Compose": lambda steps: lambda results: results},
    "tools.visualization.visualize": {  # it draws the network's detections
        "Visualizer": lambda *_, **__: SimpleNamespace(add_vis=nothing, image2video=nothing)
    },
}


def module(name):
    if name not in sys.modules:
        sys.modules[name] = ModuleType(name)
        sys.modules[name].__path__ = []
        if "." in name:
            module(name.rpartition(".")[0])
    return sys.modules[name]


def without_gpu_or_weights(torch):
    to = torch.Tensor.to
    torch.Tensor.to = lambda tensor, *where, **how: to(
        tensor, *("cpu" if w == "cuda" else w for w in where), **how
    )
    torch.Tensor.cuda = torch.nn.Module.cuda = lambda same, *_: same
    torch.load = lambda *_, **__: {"state_dict": {}}


def import_module(name, *arguments, _import=builtins.__import__, **options):
    is_first = name == "torch" and "torch" not in sys.modules
    imported = _import(name, *arguments, **options)
    if is_first:
        without_gpu_or_weights(imported)
    return imported


for library, members in NETWORK_LIBRARIES.items():
    vars(module(library)).update(members)
builtins.__build_class__, builtins.__import__ = build_class, import_module
os.environ.setdefault("SDL_VIDEODRIVER", "dummy")  # InterFuser opens a window
