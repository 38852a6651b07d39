"""What becomes of an open model's sentences in its summaries. It prints each, to be read.

python -m benchmarks.model_summaries MODEL NOTE...
"""

import statistics
import sys
import time
from pathlib import Path

from benchmarks.timing import heading, line
from cuaderno import load_model, summarize


def main(name: str, paths: list[Path]) -> None:
    model = load_model(name, dtype="bfloat16")
    supported = copied = replaced = 0
    times = []
    for path in paths:
        start = time.perf_counter()
        summary = summarize(path, model, seed=1, fresh=True, store=False)
        times.append(time.perf_counter() - start)
        written = "\n".join(draft.text for draft in summary.drafts if draft.chosen)
        print(f"\n{path.name}", flush=True)
        for sentence in summary.sentences:
            if sentence.replaced:
                replaced += 1
                print(f"  replaced: {sentence.replaced.text}")
            elif sentence.verdict == "supported":
                supported += 1
                print(f"  supported: {sentence.text}")
            elif sentence.text in written:
                copied += 1
                continue
            else:  # a list or a formula, which the model is not given
                continue
            print(f"    from: {' '.join(source.text for source in sentence.evidence)}")
    heading(f"{len(paths)} notes", "model", "supported", "copied", "replaced", "s a note")
    line(name, supported, copied, replaced, statistics.fmean(times))


if __name__ == "__main__":
    main(sys.argv[1], [Path(argument) for argument in sys.argv[2:]])
