"""A working project, with generated data, that shows the product's main job."""
