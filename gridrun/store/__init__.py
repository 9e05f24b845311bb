"""What is kept on disk: finished work in the cache, and the cube."""
