"""The three programs behind `run_code`. The SDK sends their source to the guest's own Python.

relay.py       one for each call, as an ordinary command, which is what makes a retry safe
supervisor.py  stays: gives calls their turns, collects output, interrupts, and sees a death
kernel.py      IPython, with the variables

The last two are no command of the guest agent's, so a sandbox can idle while they wait.
They must run on Python 3.8, and import nothing of this package.
"""
