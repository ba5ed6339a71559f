import subprocess
import sys

WITH_TARGETS = ("replay.race", "scan", "serving", "standing", "pages", "demo")

codes = [
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=False).returncode
    for name in WITH_TARGETS
]
sys.exit(any(codes))
