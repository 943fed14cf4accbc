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
        """A tunable parameter counts as an input, as it does in Go and C."""
        reals = [v for v in self.description.modelVariables if v.type == "Real"]
        return [v for v in reals if ("input" if v.variability == "tunable" else v.causality) == causality]

    def references(self, causality):
        return [v.valueReference for v in self.variables(causality)]

    def start(self, parameters, inputs, history=None):
        """Loads the binary, and returns an instance that is ready to step."""
        instance = FMU2Slave(
            guid=self.description.guid,
            unzipDirectory=self.folder,
            modelIdentifier=self.description.coSimulation.modelIdentifier,
        )
        instance.instantiate()
        instance.setupExperiment(startTime=0)
        if parameters:
            instance.setReal(self.references("parameter"), parameters)
        if history:
            instance.setString([0], [history])
        instance.enterInitializationMode()
        instance.setReal(self.references("input"), inputs)
        instance.exitInitializationMode()
        return instance
