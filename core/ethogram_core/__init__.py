"""What the handbook and the lab share: errors, folders, files, config, SQLite and model providers.

The server uses only the names below. The two halves also use `ethogram_core.providers`. Each name loads on first use,
so that a command which needs no config does not pay for pydantic.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ethogram_core.counting import counted
from ethogram_core.errors import EthogramError

if TYPE_CHECKING:
    from ethogram_core.config import Config, ModelConfig, Price, config_path, load_config
    from ethogram_core.documents import suggest, validated
    from ethogram_core.files import write_atomically
    from ethogram_core.findings import Finding, Status
    from ethogram_core.folders import user_folder
    from ethogram_core.masking import masked
    from ethogram_core.outputs import SEAL, Edit, check_folder, check_outputs, output_folder, write_outputs
    from ethogram_core.programs import find_program
    from ethogram_core.providers.examination import examine_model
    from ethogram_core.text import decode
else:

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


_MODULES = {
    "Config": "config",
    "Edit": "outputs",
    "Finding": "findings",
    "ModelConfig": "config",
    "Price": "config",
    "SEAL": "outputs",
    "Status": "findings",
    "check_folder": "outputs",
    "check_outputs": "outputs",
    "config_path": "config",
    "decode": "text",
    "examine_model": "providers.examination",
    "find_program": "programs",
    "load_config": "config",
    "masked": "masking",
    "output_folder": "outputs",
    "suggest": "documents",
    "user_folder": "folders",
    "validated": "documents",
    "write_atomically": "files",
    "write_outputs": "outputs",
}

__all__ = [
    "SEAL",
    "Config",
    "Edit",
    "EthogramError",
    "Finding",
    "ModelConfig",
    "Price",
    "Status",
    "check_folder",
    "check_outputs",
    "config_path",
    "counted",
    "decode",
    "examine_model",
    "find_program",
    "load_config",
    "masked",
    "output_folder",
    "suggest",
    "user_folder",
    "validated",
    "write_atomically",
    "write_outputs",
]
