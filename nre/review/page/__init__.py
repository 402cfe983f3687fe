"""The look and the components that the report and the workbench share."""
