# @package _global_
# The recommended procedure: what runs when no selector and no classifier is named
