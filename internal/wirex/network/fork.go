package network

// Fork is a named set of consensus rules.
type Fork int

// The forks, each after the one that it builds on.
const (
	Frontier Fork = iota
	Homestead
	DAO
	TangerineWhistle
	SpuriousDragon
	Byzantium
	Constantinople
	Petersburg
	Istanbul
	MuirGlacier
	Berlin
	London
	ArrowGlacier
	GrayGlacier
	Paris
	Shanghai
	Cancun
	Prague
	Osaka
	BPO1
	BPO2
	BPO3
	BPO4
	BPO5
	Amsterdam
	BPOIncrease
	BPODecrease
	Bogota
	forkCount
)

// Draft is the first fork whose rules are still changing.
const Draft = Amsterdam

// Blobs is one entry of a blob schedule.
type Blobs struct {
	Target, Max    uint64
	UpdateFraction uint64
}

var forks = [forkCount]struct {
	// names are the spellings that fixtures use, today's first.
	names  []string
	parent Fork
	// blobs is the fork's own schedule, for fixtures that carry none.
	blobs Blobs
}{
	Frontier:         {names: []string{"Frontier"}},
	Homestead:        {names: []string{"Homestead"}, parent: Frontier},
	DAO:              {names: []string{"DAOFork", "Dao"}, parent: Homestead},
	TangerineWhistle: {names: []string{"TangerineWhistle", "EIP150"}, parent: Homestead},
	SpuriousDragon:   {names: []string{"SpuriousDragon", "EIP158"}, parent: TangerineWhistle},
	Byzantium:        {names: []string{"Byzantium"}, parent: SpuriousDragon},
	Constantinople:   {names: []string{"Constantinople"}, parent: Byzantium},
	Petersburg:       {names: []string{"ConstantinopleFix", "Petersburg"}, parent: Constantinople},
	Istanbul:         {names: []string{"Istanbul"}, parent: Petersburg},
	MuirGlacier:      {names: []string{"MuirGlacier"}, parent: Istanbul},
	Berlin:           {names: []string{"Berlin"}, parent: MuirGlacier},
	London:           {names: []string{"London"}, parent: Berlin},
	ArrowGlacier:     {names: []string{"ArrowGlacier"}, parent: London},
	GrayGlacier:      {names: []string{"GrayGlacier"}, parent: ArrowGlacier},
	Paris:            {names: []string{"Paris", "Merge"}, parent: London},
	Shanghai:         {names: []string{"Shanghai"}, parent: Paris},
	Cancun:           {names: []string{"Cancun"}, parent: Shanghai, blobs: Blobs{3, 6, 3338477}},
	Prague:           {names: []string{"Prague"}, parent: Cancun, blobs: Blobs{6, 9, 5007716}},
	Osaka:            {names: []string{"Osaka"}, parent: Prague, blobs: Blobs{6, 9, 5007716}},
	BPO1:             {names: []string{"BPO1"}, parent: Osaka, blobs: Blobs{10, 15, 8346193}},
	BPO2:             {names: []string{"BPO2"}, parent: BPO1, blobs: Blobs{14, 21, 11684671}},
	BPO3:             {names: []string{"BPO3"}, parent: BPO2, blobs: Blobs{21, 32, 20609697}},
	BPO4:             {names: []string{"BPO4"}, parent: BPO3, blobs: Blobs{14, 21, 13739630}},
	BPO5:             {names: []string{"BPO5"}, parent: BPO4, blobs: Blobs{14, 21, 13739630}},
	Amsterdam:        {names: []string{"Amsterdam"}, parent: BPO2, blobs: Blobs{14, 21, 11684671}},
	BPOIncrease:      {names: []string{"AmsterdamBPOIncrease", "BPOIncrease"}, parent: Amsterdam, blobs: Blobs{21, 32, 17527006}},
	BPODecrease:      {names: []string{"AmsterdamBPODecrease", "BPODecrease"}, parent: Amsterdam, blobs: Blobs{9, 14, 7511574}},
	Bogota:           {names: []string{"Bogota"}, parent: Amsterdam, blobs: Blobs{14, 21, 11684671}},
}

func (f Fork) String() string { return forks[f].names[0] }

// Includes reports whether f is other, or builds on it.
func (f Fork) Includes(other Fork) bool {
	for f > other {
		f = forks[f].parent
	}
	return f == other
}

// ByTime reports whether the fork activates at a timestamp, not a block number.
func (f Fork) ByTime() bool { return f > Paris }

// NewPayloadVersion is the version of engine_newPayload for the fork's blocks.
func (f Fork) NewPayloadVersion() int {
	return 1 + f.countIncluded(Shanghai, Cancun, Prague, Amsterdam, Bogota)
}

// ForkchoiceVersion is the fork's version of engine_forkchoiceUpdated.
func (f Fork) ForkchoiceVersion() int {
	return 1 + f.countIncluded(Shanghai, Cancun, Amsterdam, Bogota)
}

func (f Fork) countIncluded(others ...Fork) int {
	count := 0
	for _, other := range others {
		if f.Includes(other) {
			count++
		}
	}
	return count
}
