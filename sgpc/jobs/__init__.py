"""Work on whole files and folders, in bounded memory: what the commands do."""
