"""Starts instances of an FMU through FMPy."""

import fmpy
from fmpy.fmi2 import FMU2Slave
from fmpy.validation import validate_fmu


class Unit:
    def __init__(self, path):
        problems = validate_fmu(path)
        assert not problems, problems
        self.description = fmpy.read_model_description(path)
        self.folder = fmpy.extract(path, path + ".unzipped")

    def variables(self, causality):
        return [v for v in self.description.modelVariables if v.causality == causality]

    def references(self, causality):
        return [v.valueReference for v in self.variables(causality)]

    def start(self, parameters, inputs):
        """Loads the binary, and returns an instance that is ready to step."""
        instance = FMU2Slave(
            guid=self.description.guid,
            unzipDirectory=self.folder,
            modelIdentifier=self.description.coSimulation.modelIdentifier,
        )
        instance.instantiate()
        instance.setupExperiment(startTime=0)
        instance.setReal(self.references("parameter"), parameters)
        instance.enterInitializationMode()
        instance.setReal(self.references("input"), inputs)
        instance.exitInitializationMode()
        return instance
