"""Azure Kinect, and Orbbec Femto through its K4A wrapper."""
