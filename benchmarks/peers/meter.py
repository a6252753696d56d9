"""Print the seconds and peak MB of `python ARGUMENTS`, from a small parent, since its peak is inherited."""

import resource
import subprocess
import sys
import time

start = time.perf_counter()
done = subprocess.run([sys.executable, *sys.argv[1:]], capture_output=True, text=True)
if done.returncode:
    sys.exit(done.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
