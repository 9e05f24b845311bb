"""Wrapper searches. They share one loop and one fitness, and each adds its update rule."""
