"""Why a model could not be fetched or loaded, in one line."""

import errno

from cuaderno.errors import CuadernoError, InputError


def explained(name: str, error: BaseException) -> CuadernoError:
    causes = chain_of_causes(error)
    classes = {kind.__name__ for cause in causes for kind in type(cause).__mro__}
    statuses = {getattr(getattr(cause, "response", None), "status_code", None) for cause in causes}
    if "trust_remote_code" in str(error):
        return InputError(f"{name} needs its own code to run, and remote code is never run; choose another model")
    if "GatedRepoError" in classes:
        return InputError(f"{name} is gated: accept its terms on huggingface.co, then run `hf auth login`")
    if "RevisionNotFoundError" in classes:
        return InputError(f"{name} has no such revision; give a branch, a tag or a commit that the hub has")
    if statuses & {401, 403, 404} or "HFValidationError" in classes:
        return InputError(f"{name} is not a folder, a .gguf file or a model that the hub offers; check the name")
    if classes & {"LocalEntryNotFoundError", "TransportError", "OfflineModeIsEnabled"}:
        return CuadernoError(f"{name} is not downloaded and the hub cannot be reached; try again with a network")
    if any(isinstance(cause, OSError) and cause.errno == errno.ENOSPC for cause in causes):
        return CuadernoError(f"{name} cannot be downloaded: the disk is full; HF_HOME can name a folder on another")
    first_line = str(error).strip().partition("\n")[0]
    return InputError(f"{name} cannot be loaded: {first_line or type(error).__name__}")


def chain_of_causes(error: BaseException) -> list[BaseException]:
    causes = []
    cause: BaseException | None = error
    while cause is not None and cause not in causes:
        causes.append(cause)
        cause = cause.__cause__ or cause.__context__
    return causes
