//! The instructions that the compilers of OTP 26 to 29 write: each one's number and count of operands.

macro_rules! opcodes {
    ($($family:ident { $($name:ident $number:literal / $operands:literal),* })*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Opcode {
            $($($name,)*)*
        }

        /// What an instruction is about. Those of `Nothing` do nothing when they run. `Parts`
        /// belong to the instruction before them, which starts a bitstring.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Family {
            $($family,)*
        }

        impl Opcode {
            pub(super) fn of(number: u8) -> Option<(Opcode, u8)> {
                match number {
                    $($($number => Some((Opcode::$name, $operands)),)*)*
                    _ => None,
                }
            }

            pub(crate) fn family(self) -> Family {
                match self {
                    $($(Opcode::$name)|* => Family::$family,)*
                }
            }
        }
    };
}

opcodes! {
    Nothing {
        Label 1/1, IntCodeEnd 3/0, Allocate 12/2, AllocateHeap 13/3, TestHeap 16/2,
        Deallocate 18/1, OnLoad 149/0, Line 153/1, RecvMarkerClear 174/1,
        NifStart 179/0, ExecutableLine 183/2, DebugLine 184/4,
        AllocateZero 14/2, AllocateHeapZero 15/3, Fclearerror 94/0, Fcheckerror 95/1,
        RecvMark 150/1, RecvSet 151/1
    }
    Exceptions {
        FuncInfo 2/3, Catch 62/2, CatchEnd 63/1, Badmatch 72/1, IfEnd 73/0, CaseEnd 74/1,
        Try 104/2, TryEnd 105/1, TryCase 106/1, TryCaseEnd 107/1, Raise 108/2,
        BuildStacktrace 160/0, RawRaise 161/0, Badrecord 180/1
    }
    Calls {
        Call 4/2, CallLast 5/3, CallOnly 6/2, CallExt 7/2, CallExtLast 8/3, Bif0 9/2,
        Bif1 10/4, Bif2 11/5, Return 19/0, Send 20/0, CallFun 75/1, CallExtOnly 78/2,
        Apply 112/1, ApplyLast 113/2, GcBif1 124/5, GcBif2 125/6, GcBif3 152/7,
        MakeFun3 171/3,
        MakeFun2 103/1, CallFun2 178/3, Bif3 185/6
    }
    Receive {
        RemoveMessage 21/0, Timeout 22/0, LoopRec 23/2, LoopRecEnd 24/1, Wait 25/1,
        WaitTimeout 26/2, RecvMarkerBind 173/2, RecvMarkerReserve 175/1, RecvMarkerUse 176/1
    }
    Tests {
        IsLt 39/3, IsGe 40/3, IsEq 41/3, IsNe 42/3, IsEqExact 43/3, IsNeExact 44/3,
        IsInteger 45/2, IsFloat 46/2, IsNumber 47/2, IsAtom 48/2, IsPid 49/2,
        IsReference 50/2, IsPort 51/2, IsNil 52/2, IsBinary 53/2, IsList 55/2,
        IsNonemptyList 56/2, IsTuple 57/2, TestArity 58/3, SelectVal 59/3,
        SelectTupleArity 60/3, Jump 61/1, IsFunction 77/2, IsBoolean 114/2,
        IsFunction2 115/3, IsBitstr 129/2, IsMap 156/2, IsTaggedTuple 159/4,
        IsAnyNativeRecord 186/2
    }
    Data {
        Move 64/2, GetList 65/3, GetTupleElement 66/3, SetTupleElement 67/3, PutList 69/3,
        Fmove 96/2, Fconv 97/2, Fadd 98/4, Fsub 99/4, Fmul 100/4, Fdiv 101/4, Fnegate 102/3,
        Trim 136/2, PutMapAssoc 154/5, PutMapExact 155/5, HasMapFields 157/3,
        GetMapElements 158/3, GetHd 162/2, GetTl 163/2, PutTuple2 164/2, Swap 169/2,
        InitYregs 172/1, Init 17/1, UpdateRecord 181/5
    }
    Matching {
        BsGetInteger2 117/7, BsGetFloat2 118/7, BsGetBinary2 119/7, BsSkipBits2 120/5,
        BsTestTail2 121/3, BsTestUnit 131/3, BsMatchString 132/4, BsGetUtf8 138/5,
        BsSkipUtf8 139/4, BsGetUtf16 140/5, BsSkipUtf16 141/4, BsGetUtf32 142/5,
        BsSkipUtf32 143/4, BsGetTail 165/3, BsStartMatch3 166/4, BsGetPosition 167/3,
        BsSetPosition 168/2, BsStartMatch4 170/4, BsMatch 182/3
    }
    Building {
        BsInitWritable 133/0, BsCreateBin 177/6, BsInit2 109/6, BsInitBits 137/6, BsAppend 134/8,
        BsPrivateAppend 135/6, BsAdd 111/5, BsUtf8Size 144/3, BsUtf16Size 146/3
    }
    Parts {
        BsPutInteger 89/5, BsPutBinary 90/5, BsPutFloat 91/5, BsPutString 92/2, BsPutUtf8 145/3,
        BsPutUtf16 147/3, BsPutUtf32 148/3
    }
    Records {
        IsNativeRecord 187/4, GetRecordElements 188/3, PutRecord 189/6,
        IsRecordAccessible 190/3, GetRecordField 191/5
    }
}
