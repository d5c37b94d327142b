"""The text of `fyke plan`. `components` puts it together, from a module for each kind of rule."""
