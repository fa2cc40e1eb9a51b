"""Each module has an implementation with selectable bugs, its properties, and strategies for its inputs."""
