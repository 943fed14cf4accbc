package export

import (
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"
)

// modelDescription is the part of FMI 2.0's schema that a twin needs.
type modelDescription struct {
	XMLName          xml.Name `xml:"fmiModelDescription"`
	FMIVersion       string   `xml:"fmiVersion,attr"`
	ModelName        string   `xml:"modelName,attr"`
	GUID             string   `xml:"guid,attr"`
	GenerationTool   string   `xml:"generationTool,attr"`
	NamingConvention string   `xml:"variableNamingConvention,attr"`

	CoSimulation      coSimulation
	DefaultExperiment *experiment
	Variables         []scalarVariable `xml:"ModelVariables>ScalarVariable"`
	Outputs           []unknown        `xml:"ModelStructure>Outputs>Unknown"`
	InitialUnknowns   []unknown        `xml:"ModelStructure>InitialUnknowns>Unknown"`
}

type coSimulation struct {
	ModelIdentifier string       `xml:"modelIdentifier,attr"`
	VariableStep    bool         `xml:"canHandleVariableCommunicationStepSize,attr"`
	OwnMemory       bool         `xml:"canNotUseMemoryManagementFunctions,attr"`
	GetAndSetState  bool         `xml:"canGetAndSetFMUstate,attr"`
	SerializeState  bool         `xml:"canSerializeFMUstate,attr"`
	Sources         []sourceFile `xml:"SourceFiles>File"`
}

type sourceFile struct {
	Name string `xml:"name,attr"`
}

type experiment struct {
	StartTime float64 `xml:"startTime,attr"`
	StopTime  float64 `xml:"stopTime,attr"`
	StepSize  float64 `xml:"stepSize,attr"`
}

type scalarVariable struct {
	Name           string `xml:"name,attr"`
	ValueReference int    `xml:"valueReference,attr"`
	Description    string `xml:"description,attr,omitempty"`
	Causality      string `xml:"causality,attr"`
	Variability    string `xml:"variability,attr,omitempty"`
	// One of these is nil.
	Real   *start[float64]
	String *start[string]
}

type start[T float64 | string] struct {
	Start *T `xml:"start,attr"`
}

// unknown points to a variable by its place in the list, counted from 1. Empty dependencies say
// that no input reaches it at once, so a host needs no algebraic loop. Nil says nothing.
type unknown struct {
	Index        int     `xml:"index,attr"`
	Dependencies *string `xml:"dependencies,attr"`
}

// dependencies lists the places of the inputs that reach the outputs at once.
func (u *unit) dependencies() string {
	var places []string
	for i := u.FirstInput; i < u.Distance && u.FeedThrough; i++ {
		if !u.Variables[i].tunable {
			places = append(places, strconv.Itoa(i+1))
		}
	}
	return strings.Join(places, " ")
}

// experimentSteps is the length of the simulation that a host offers by default.
const experimentSteps = 100

func (u *unit) description() (file, error) {
	d := modelDescription{
		FMIVersion: "2.0", ModelName: u.Prefix, GUID: u.GUID, GenerationTool: "doppel", NamingConvention: "flat",
		CoSimulation: coSimulation{
			ModelIdentifier: u.Prefix, VariableStep: !u.Discrete, OwnMemory: true, GetAndSetState: true, SerializeState: true,
		},
	}
	for _, name := range u.sourceNames() {
		d.CoSimulation.Sources = append(d.CoSimulation.Sources, sourceFile{name})
	}
	if u.Interval > 0 {
		d.DefaultExperiment = &experiment{StopTime: experimentSteps * u.Interval, StepSize: u.Interval}
	}
	for i, v := range u.Variables {
		scalar := scalarVariable{Name: v.name, ValueReference: i, Description: v.description, Causality: v.causality, Real: new(start[float64])}
		switch v.causality {
		case "output":
			d.Outputs = append(d.Outputs, unknown{i + 1, new(u.dependencies())})
			d.InitialUnknowns = append(d.InitialUnknowns, unknown{Index: i + 1})
		case "parameter":
			scalar.Variability, scalar.Real.Start = "fixed", &v.Start
			if v.tunable {
				scalar.Variability = "tunable"
			}
		case "input":
			scalar.Real.Start = &v.Start
		}
		d.Variables = append(d.Variables, scalar)
	}
	if u.TakesHistory() {
		d.Variables = append(d.Variables, scalarVariable{
			Name: u.historyName, Causality: "parameter", Variability: "fixed", String: &start[string]{new("")},
			Description: fmt.Sprintf("Rows to start from, as numbers: the outputs and then the inputs of each, oldest first and %.6g s apart. %d make the best start.", u.Interval, u.History),
		})
	}
	text, err := xml.MarshalIndent(d, "", "  ")
	return file{"modelDescription.xml", []byte(xml.Header + string(text) + "\n")}, err
}
