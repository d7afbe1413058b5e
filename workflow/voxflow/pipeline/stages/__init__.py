"""The workflow's stages, from files to files. A stage turns the tasks of a job into their files' contents."""
